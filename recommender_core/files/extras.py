"""Say how to install a library that comes with one of recstudy's optional extras."""


def how_to_install(module: str, extra: str) -> str:
    """Complete the sentence "This needs …", and add one with the commands."""
    return (
        f"{module}, which comes with recstudy's `{extra}` extra. Install recstudy again from where "
        f"you got it, with [{extra}] added: in a checkout, `make install` or "
        f'`pip install ".[{extra}]"`; from a wheel, `pip install "THE_WHEEL.whl[{extra}]"`.'
    )
