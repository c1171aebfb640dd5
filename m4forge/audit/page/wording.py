"""How the page writes numbers, letters and long text."""

from m4forge.schemas.record import LETTERS


def percent(share: float) -> str:
    return f"{share:.1%}"


def number(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def letter(option: int) -> str:
    """Other people's questions may have more options than there are letters."""
    return LETTERS[option] if option < len(LETTERS) else str(option + 1)


def clipped(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… ({counted(len(text) - limit, 'more character')})"
