"""What a point score loses: the default study is run too, on the very same folds."""

from dataclasses import replace

from fewer.studies.engine.nested import run_nested
from fewer.studies.engine.protocol import read_protocol
from fewer.studies.engine.run import BASELINE, CHOICE, Question, Run
from fewer.studies.engine.running import workers
from fewer.studies.result.types import Record
from fewer.studies.settings import Settings


def rivals_of(run: Run, settings: Settings) -> list[Record]:
    """The best model within the user's `settings`, then with as few columns, and with all.

    Each is the nested estimate of a whole choice, as the card's is, so neither is flattered.
    """
    settings = replace(settings, selectors=None, learners=None, metric=run.metric)
    with workers(settings, "Scoring the best model") as runner:
        usual = run_nested(run.prepared, read_protocol("default"), settings, runner, run.plan)
    sizes = [question for question in usual.questions if isinstance(question, int)]
    on_card, n_columns = len(run.final.columns(run.picks[-1][CHOICE])), len(run.data.columns)
    questions: list[Question] = [*sizes[-1:], *[size for size in sizes[:-1] if size >= on_card][:1]]
    if n_columns not in sizes and BASELINE in usual.questions:
        questions.append(BASELINE)
    return [
        {
            "max_columns": None if question in (BASELINE, n_columns) else question,
            "has_all_columns": question == BASELINE,
            "size": len(usual.final.columns(candidate := usual.picks[-1][question])),
            "learner": usual.recipe.titles[candidate.learner],
            "estimate": usual.estimate(question)._asdict(),
            "loss": run.loss_against(question, usual)._asdict(),
        }
        for question in questions
    ]
