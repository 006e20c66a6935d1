import click

from benchmarks.forecasts import labels, links
from benchmarks.thresholds import require


@click.group(commands=[links.links, labels.labels], invoke_without_command=True)
@click.pass_context
def main(context):
    """With no command, runs both."""
    if context.invoked_subcommand is None:
        return context.invoke(links.links) + context.invoke(labels.labels)
    return []


main.result_callback()(require)

if __name__ == "__main__":
    main()
