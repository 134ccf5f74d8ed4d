"""Write commands.md from the commands themselves: python docs/write_commands.py"""

from pathlib import Path

from typer.main import get_command

from graphpae.cli.main import app

PAGE = Path(__file__).with_name("commands.md")


def page() -> str:
    """An option that several commands share is described once."""
    commands = get_command(app).commands
    lines = ["# Commands", "", "| Command | Does |", "|---|---|"]
    lines += [f"| `{name}` | {command.help.splitlines()[0]} |" for name, command in commands.items()]
    takers: dict[tuple[str, str], list[str]] = {}
    for name, command in commands.items():
        for option in command.params:
            names = ", ".join(
                f"`{own}`" for own in option.opts + option.secondary_opts if own.startswith("-")
            )
            takers.setdefault((names or "The argument", option.help or ""), []).append(name)
    lines += ["", "| Option | Meaning | Commands |", "|---|---|---|"]
    for (names, meaning), own in sorted(takers.items()):
        lines.append("| {} | {} | {} |".format(names, meaning.replace("|", "\\|"), ", ".join(own)))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
