"""The errors of the Hub and of transformers, cut down for a message of ours."""


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
