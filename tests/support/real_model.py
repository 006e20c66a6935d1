"""A small real model, converted to GGUF and served by llama.cpp on loopback.

`python -m tests.support.real_model` prints the server's address and serves until its input closes.
"""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import platformdirs

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
NAME = "smollm2-360m"
CONTEXT = 4096


@contextmanager
def served_model():
    """The address of a server in a process of its own."""
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            address = child.stdout.readline().strip()
            assert address, "the model server did not start"
            yield address
        finally:
            child.kill()


def model_file():
    path = platformdirs.user_cache_path("ckm-desktop-tests", ensure_exists=True) / f"{NAME}.gguf"
    if not path.exists():
        from huggingface_hub import snapshot_download

        wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
        partial = path.with_suffix(".partial")
        _convert(Path(snapshot_download(REPOSITORY, allow_patterns=wanted)), partial)
        partial.replace(path)
    return path


def _convert(folder, target):
    import gguf
    import safetensors

    config, tokenizer, template = (
        json.loads((folder / f"{name}.json").read_text(encoding="utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        # NumPy has no bfloat16, which is the upper half of a float32.
        halves = np.frombuffer(stored["data"], np.uint16).reshape(stored["shape"])
        weights = (halves.astype(np.uint32) << 16).view(np.float32)
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves
            by_half = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = by_half.swapaxes(1, 2).reshape(weights.shape)
        types = gguf.GGMLQuantizationType
        kind = types.Q8_0 if weights.ndim == 2 else types.F32
        renamed = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(renamed, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main():
    import xllamacpp

    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(model_file())
    parameters.hostnames = ["127.0.0.1"]
    parameters.port = 0
    parameters.n_ctx = CONTEXT
    parameters.n_parallel = 1
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = 1
    parameters.sampling.seed = 1
    parameters.verbosity = 1
    server = xllamacpp.Server(parameters)
    print(server.listening_address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
