"""paper-qa's answers, for `benchmarks.answering`. It runs in an environment of its own.

python answering_peer.py FOLDER < questions.json
"""

import asyncio
import json
import os
import sys
from pathlib import Path

import litellm
from paperqa import Settings, agent_query
from paperqa.agents.search import get_directory_index


async def main(folder):
    # tiktoken would download the tables that litellm ships.
    tables = Path(litellm.__file__).parent / "litellm_core_utils" / "tokenizers"
    os.environ["TIKTOKEN_CACHE_DIR"] = str(tables)
    settings = Settings()
    index = settings.agent.index
    index.paper_directory, index.index_directory = folder / "papers", folder / "index"
    # Indexing would ask a model and Crossref for each citation, which the manifest gives instead.
    index.manifest_file = folder / "manifest.csv"
    settings.parsing.use_doc_details = False
    await get_directory_index(settings=settings)
    answers = [
        (await agent_query(question, settings)).session.formatted_answer
        for question in json.load(sys.stdin)
    ]
    (folder / "answers.json").write_text(json.dumps(answers))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
