"""Gemini, through `generate_content`."""

from collections.abc import Iterator
from contextlib import contextmanager

from ckm_desktop.core.settings import EngineChoice, Role
from ckm_desktop.llm import failures
from ckm_desktop.llm.dialect import COMMON, Prompt
from ckm_desktop.llm.provider import LISTING_SECONDS, Descriptor, Ending, Reply, http_client
from ckm_desktop.llm.request import strict_schema

_ENDINGS = {"STOP": Ending.COMPLETE, "MAX_TOKENS": Ending.CUT_OFF}
_UNSUPPORTED_KEYWORDS = ("minLength", "maxLength", "pattern")


class Gemini:
    def __init__(self, choice: EngineChoice, key: str) -> None:
        from google import genai
        from google.genai import types

        self._choice = choice
        options = types.HttpOptions(
            api_version="v1beta",  # the default, v1, lacks the `-latest` aliases
            httpx_client=http_client(choice),
            timeout=LISTING_SECONDS * 1000,
        )
        self._client = genai.Client(vertexai=False, api_key=key, http_options=options)

    def complete(self, prompt: Prompt) -> Reply:
        from google.genai import types

        config = types.GenerateContentConfig(
            system_instruction=prompt.instructions or None,
            response_mime_type="application/json",
            response_json_schema=strict_schema(prompt.schema, _UNSUPPORTED_KEYWORDS),
            max_output_tokens=prompt.output_cap,
            temperature=prompt.temperature,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            http_options=types.HttpOptions(timeout=round(prompt.seconds * 1000)),
        )
        if prompt.reasoning:
            level = types.ThinkingLevel(prompt.reasoning.upper())
            config.thinking_config = types.ThinkingConfig(thinking_level=level)
        with self._explained():
            response = self._client.models.generate_content(
                model=self._choice.model, contents=prompt.material, config=config
            )
        if not response.candidates and not response.prompt_feedback:
            raise failures.malformed(self._choice)
        reason = response.candidates[0].finish_reason if response.candidates else None
        usage = response.usage_metadata or types.GenerateContentResponseUsageMetadata()
        return Reply(
            "".join(part.text or "" for part in response.parts or () if not part.thought),
            _ENDINGS.get(reason.value if reason else "", Ending.REFUSED),
            usage.prompt_token_count,
            (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0),
            usage.cached_content_token_count or 0,
        )

    def models(self) -> dict[str, str]:
        with self._explained():
            return {
                model.name.removeprefix("models/"): ""
                for model in self._client.models.list()
                if model.name and "generateContent" in (model.supported_actions or ())
            }

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The SDK's exceptions can quote the key, so none is kept as a cause."""
        from google.genai import errors

        try:
            with failures.explained(self._choice):
                yield
        except errors.APIError as error:
            wait = getattr(error.response, "headers", {}).get("retry-after")
            raise failures.from_response(self._choice, error.code, error.details, wait) from None


DESCRIPTOR = Descriptor(
    name="Gemini",
    adapter=Gemini,
    key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    key_prefix="AIza",
    key_page="https://aistudio.google.com/apikey",
    terms="Paid by use, or a free tier. Text goes to Google, which may train on free use.",
    model_prefix="models/",
    price_list="google",
    context=128_000,
    concessions=COMMON,
    needs_temperature=False,
    default_models=dict.fromkeys(Role, "gemini-3.5-flash-lite"),
)
