// Answers from `fewer serve`.
import { given, start } from "./page.js";

// They grow, so that a server that is only slow is heard in the end.
const TIME_OUTS_MS = [4000, 8000, 15_000];
const RETRY_MS = 1000;
const UNREACHABLE = "No result: the server does not answer. Your answers are kept, and this page"
  + " keeps trying. Is fewer serve still running?";
const REPLACED = "No result: the server now holds another model. Reload the page.";

async function post(answers, signal) {
  const body = JSON.stringify({ answers: Object.fromEntries(answers), explain: true });
  const response = await fetch("predict", { method: "POST", body, signal });
  if (response.status >= 500) throw new Error(response.statusText);
  const reply = await response.json();
  return response.headers.get("Fewer-Model") === given.fingerprint ? reply : { error: REPLACED };
}

async function askServer(answers, signal, onProblem) {
  for (let attempt = 0; !signal.aborted; attempt++) {
    const timeOut = TIME_OUTS_MS[attempt] ?? TIME_OUTS_MS.at(-1);
    // By hand, because a ward's older browser lacks AbortSignal.any.
    const request = new AbortController();
    signal.onabort = () => request.abort();
    const timer = setTimeout(signal.onabort, timeOut);
    try {
      return await post(answers, request.signal);
    } catch {
      if (!attempt && !signal.aborted) onProblem(UNREACHABLE);
      await new Promise((resume) => { setTimeout(resume, RETRY_MS); });
    } finally {
      clearTimeout(timer);
    }
  }
}

start(askServer);
