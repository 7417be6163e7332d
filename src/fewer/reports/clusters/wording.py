"""What is said about a clustering, in the terminal and on the page alike."""

from fewer.errors import listing
from fewer.reports.wording import Summary, counted

_MOST_CLUSTERS, _MOST_NAMES = 20, 8


def headline(summary: Summary) -> str:
    considered, clusters = counted(summary["columns_considered"], "column"), summary["clusters"]
    if not clusters:
        return f"No clusters: no group among the {considered} is related beyond chance."
    retained = sum(map(len, clusters))
    return f"{retained:,} of {considered} fall into {counted(len(clusters), 'cluster')}."


def verdict(summary: Summary) -> str:
    """What the method has to say for its result; nothing for K-means and the hierarchy."""
    if summary.get("proven"):
        return f"The objective is {summary['objective']:.4f}, and is proven to be the optimum."
    if "proven" in summary:
        return (
            f"The objective is {summary['objective']:.4f}, the best found in the time. The optimum "
            f"is no lower than {summary['bound']:.4f}, a gap of {summary['gap']:.1%}. A higher "
            "--time-limit may prove or improve it."
        )
    if summary.get("copula"):
        return (
            f"The {family_name(summary['copula'])} copula joins the columns in groups of "
            f"{summary['size']}, with theta {summary['theta']:.3g}."
        )
    return ""


def family_name(family: str) -> str:
    return family if family == "t" else family.capitalize()


def unfiled(names: list[str]) -> str:
    return f"--taxonomy does not list {listing(names)}. The mind map has them under 'Other'."


def terminal_lines(summary: Summary) -> list[str]:
    lines, clusters = [headline(summary)], summary["clusters"]
    for number, (own, centre) in enumerate(zip(clusters, summary["centres"], strict=True), 1):
        if number > _MOST_CLUSTERS:
            lines.append(f"     and {counted(len(clusters) - _MOST_CLUSTERS, 'more cluster')}")
            break
        others = [name for name in own if name != centre]
        more = f" and {len(others) - _MOST_NAMES:,} more" * (len(others) > _MOST_NAMES)
        stands_for = f" stands for {', '.join(others[:_MOST_NAMES])}{more}"
        lines.append(f"{number:>3}. {centre}{stands_for if others else ' stands alone'}")
    if excluded := summary["excluded"]:
        lines.append(f"Took no part, for reasons given in the report: {listing(excluded)}.")
    return [*lines, verdict(summary)] if verdict(summary) else lines
