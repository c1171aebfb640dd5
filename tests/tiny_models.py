"""Models of real architectures with a few random weights, which need no download."""

import pytest

pytest.importorskip("trl", reason="It needs the extra `train`.")

import tokenizers
import torch
import transformers

_TEMPLATE = (
    "{% for turn in messages %}{{ turn.role }}:"
    "{% if turn.content is string %}{{ turn.content }}{% else %}{% for part in turn.content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}{% endfor %}{% endif %}"
    "<end_of_utterance>{% endfor %}{% if add_generation_prompt %}assistant:{% endif %}"
)
_SHAPE = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def _tokenizer():
    """A token for each byte."""
    letters = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    bytewise = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: n for n, c in enumerate(letters)}, [])
    )
    bytewise.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = tokenizers.decoders.ByteLevel()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=bytewise,
        eos_token="<end_of_utterance>",
        pad_token="<pad>",
        extra_special_tokens=["<image>", "<fake_token_around_image>", "<global-img>"],
        chat_template=_TEMPLATE,
    )


def _text_config(tokenizer, context):
    return transformers.LlamaConfig(
        **_SHAPE,
        vocab_size=len(tokenizer),
        max_position_embeddings=context,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )


def save_text_model(folder, seed=0):
    torch.manual_seed(seed)
    (tokenizer := _tokenizer()).save_pretrained(folder)
    transformers.LlamaForCausalLM(_text_config(tokenizer, 4096)).save_pretrained(folder)
    return f"hf:{folder}"


def save_vision_model(folder, seed=0, context=4096):
    """SmolVLM's architecture. It cuts an image into 4 tiles of 32 pixels, and adds the whole."""
    torch.manual_seed(seed)
    tokenizer = _tokenizer()
    images = transformers.Idefics3ImageProcessorPil(
        size={"longest_edge": 64}, max_image_size={"longest_edge": 32}
    )
    processor = transformers.Idefics3Processor(images, tokenizer, 16, chat_template=_TEMPLATE)
    processor.save_pretrained(folder)
    config = transformers.Idefics3Config(
        vision_config={**_SHAPE, "image_size": 32, "patch_size": 4},
        text_config=_text_config(tokenizer, context),
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=tokenizer.pad_token_id,
    )
    model = transformers.Idefics3ForConditionalGeneration(config)
    # LoRA leaves this layer alone, and with small weights no token could become likely.
    torch.nn.init.normal_(model.lm_head.weight, std=0.6)
    model.save_pretrained(folder)
    return f"hf:{folder}"
