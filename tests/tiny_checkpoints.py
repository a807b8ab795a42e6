"""Small random checkpoints, saved as transformers saves real ones."""

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import nn

SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
SHORT = {"max_position_embeddings": 34}
CONFIGS = {
    "bert": SIZES | SHORT,
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 48} | SHORT,
    "albert": SIZES | SHORT | {"embedding_size": 8, "num_hidden_layers": 4, "num_hidden_groups": 2},
    "roberta": SIZES | SHORT | {"type_vocab_size": 1, "layer_norm_eps": 1e-5},
    "xlm-roberta": SIZES | SHORT,
    "electra": SIZES | SHORT | {"embedding_size": 8},
    "xlm": {"emb_dim": 32, "n_layers": 2, "n_heads": 2, "pad_index": 1} | SHORT,
    "xlnet": {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 48},
}
CONTROLS = {"cls_token": "[CLS]", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "[UNK]"}


def tokenizer_for(texts, *, summary_last=False, strip_accents=False, uncased=False):
    words = sorted({word for text in texts for word in text.split()})
    letters = sorted({*"".join(words), *"abcdefghijklmnopqrstuvwxyz<>/"})
    pieces = dict.fromkeys([*CONTROLS.values(), *letters, *(f"##{letter}" for letter in letters), *words])
    core = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"))
    core.normalizer = normalizers.BertNormalizer(strip_accents=strip_accents, lowercase=uncased)
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    template = "$A </s> [CLS]:2" if summary_last else "[CLS] $A </s>"
    core.post_processor = processors.TemplateProcessing(template, special_tokens=[("[CLS]", 0), ("</s>", 2)])
    side = "left" if summary_last else "right"
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, padding_side=side, **CONTROLS)


def write_checkpoint(family, texts, folder):
    tokenizer = tokenizer_for(texts, summary_last=family == "xlnet")
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), pad_token_id=1, **CONFIGS[family])
    _random_model(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def write_published_bert(folder):
    """With the three files that LaBSE's download has."""
    letters = "abcdefghijklmnopqrstuvwxyzतेरीमा"
    words = ["kill", "you", "##ing", "Kill", "нет", "'"]
    pieces = ["[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{letter}" for letter in letters), *words]
    config = transformers.BertConfig(vocab_size=len(pieces), max_position_embeddings=96, **SIZES)
    _random_model(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in pieces), encoding="utf-8")
    return folder


def _random_model(config):
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(config)
        for weight in model.parameters():  # or every bias would be zero and every norm one, and a swap would not show
            weight += 0.05 * torch.randn_like(weight)
    return model


class PublishedCharacterCNN(nn.Module):
    """CharacterBERT's embedder under its published names, computed the plain way on 50 symbols a word."""

    def __init__(self, dim):
        super().__init__()
        self._char_embedding_weights = nn.Parameter(3 * torch.randn(263, 16))
        for at in range(7):
            self.add_module(f"char_conv_{at}", nn.Conv1d(16, 12, at + 1))
        self._highways = nn.ModuleDict({"_layers": nn.ModuleList(nn.Linear(84, 168) for _ in range(2))})
        self._projection = nn.Linear(84, dim)

    def forward(self, words):
        """Each word is a list of bytes, or [256] for the start of the text and [257] for its end."""
        symbols = torch.tensor([[258, *word[:48], 259, *[260] * 48][:50] for word in words]) + 1
        vectors = self._char_embedding_weights[symbols].transpose(1, 2)
        features = torch.cat([getattr(self, f"char_conv_{at}")(vectors).amax(2).relu() for at in range(7)], 1)
        for layer in self._highways["_layers"]:
            new, gate = layer(features)[:, :84].relu(), layer(features)[:, 84:].sigmoid()
            features = gate * features + (1 - gate) * new
        return self._projection(features)


def write_character_bert(folder):
    """Gives the model that it saved."""
    torch.manual_seed(0)
    model = transformers.BertModel(
        transformers.BertConfig(vocab_size=5, initializer_range=0.1, **CONFIGS["bert"])
    ).eval()
    model.embeddings.word_embeddings = PublishedCharacterCNN(32)
    model.config.save_pretrained(folder)
    torch.save({f"bert.{name}": weight for name, weight in model.state_dict().items()}, folder / "pytorch_model.bin")
    return model
