"""One line for each figure: what it is, what was measured, and its target."""


def heading(text: str) -> None:
    print(f"\n{text}\n{'-' * len(text)}", flush=True)


def figure(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    outcome = {None: "", True: "met", False: "MISSED"}[met]
    print(f"{what:<58}{measured:<34}{target:<18}{outcome}".rstrip(), flush=True)


def at_least(what: str, value: float, target: float, form: str = ".3f") -> None:
    figure(what, format(value, form), f">= {target:{form}}", bool(value >= target))


def at_most(what: str, value: float, target: float, form: str = ".1%") -> None:
    figure(what, format(value, form), f"<= {target:{form}}", bool(value <= target))
