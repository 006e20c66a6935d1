import click

from benchmarks.forecasts import labels, links


@click.group(commands=[links.links, labels.labels], invoke_without_command=True)
@click.pass_context
def main(context):
    """With no command, runs both."""
    if context.invoked_subcommand is None:
        context.invoke(links.links)
        context.invoke(labels.labels)


main()
