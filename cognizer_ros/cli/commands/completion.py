"""`cognizer completion`."""

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete this command.

    \b
    Examples:
      cognizer completion bash >> ~/.bashrc
      cognizer completion zsh >> ~/.zshrc    # after compinit
      cognizer completion fish > ~/.config/fish/completions/cognizer.fish
    """
    from click.shell_completion import shell_complete

    root = context.find_root().command
    shell_complete(root, {}, "cognizer", "_COGNIZER_COMPLETE", f"{shell}_source")
