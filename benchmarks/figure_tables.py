"""Printing the docs' tables as Markdown."""


def table(*rows):
    header, *body = ([str(cell) for cell in row] for row in rows)
    for row in header, ["---"] * len(header), *body:
        print("|", " | ".join(row), "|")
    print()


def percents(*shares, digits=0):
    return [f"{share:.{digits}%}" for share in shares]
