import { byId } from "./elements.js";
import { Form, Questionnaire } from "./questions.js";
import { showError, showReply } from "./result.js";

const UNREACHABLE = "The server does not answer. Is fewer serve still running?";

async function request(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  try {
    return await (await fetch(path, options)).json();
  } catch {
    return { error: UNREACHABLE };
  }
}

function start(schema) {
  const answers = new Map();
  let latest = 0;

  async function changed() {
    const own = ++latest;
    byId("result").ariaBusy = "true";
    const reply = await request("predict", { answers: Object.fromEntries(answers) });
    if (own !== latest) return; // A slow reply must not replace a newer one.
    if (reply.error) {
      showError(reply.error);
    } else {
      asker.update(reply);
      showReply(schema, reply);
    }
    byId("result").ariaBusy = "false";
  }

  const asker = new (schema.kind === "form" ? Form : Questionnaire)(schema, answers, changed);
  document.title = byId("title").textContent = `Predicting ${schema.target}`;
  byId("restart").onclick = () => {
    answers.clear();
    asker.reset();
    changed();
  };
  changed();
}

const schema = await request("schema");
if (schema.error) showError(schema.error);
else start(schema);
