import re
from pathlib import Path

import pytest

from helpers import ROOT, config_of
from knnlab import KnnlabError
from knnlab.config import names, resolve, yaml_text
from knnlab.config.load import merge_files, parse_assignments, parse_text, read_file, validate
from knnlab.config.model_section import ModelSection
from knnlab.config.schema import KEYS, Config
from knnlab.config.variants import Condition, list_variants
from knnlab.methods.candidates import MODEL_KEYS

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))


def variants_of(config, features):
    return list_variants(Condition({}, config), features)


def parsed(text):
    return validate(parse_text(text, "config.yaml"))


def test_the_shipped_config_shows_the_defaults_with_noisier_clusters():
    text = (ROOT / "config.yaml").read_text(encoding="utf-8")
    assert validate(read_file(ROOT / "config.yaml")) == config_of({"generate.noise": 1.6})
    assert Config() == parsed("") == parsed("data:\nmodel:\n")
    keys = "|".join([*ModelSection.model_fields, "score", "by", "blend", "cutoff", "costs"])
    shown = parsed(re.sub(rf"  # ({keys}):", r"  \1:", text))
    assert resolve.resolve(shown) == resolve.resolve(Config())
    assert all(f"# {key}:" in text for key in ModelSection.model_fields)
    assert {value for _, value in ModelSection()} == {None}


def test_every_key_is_in_the_manual():
    manual = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    assert [key for key in KEYS if key.count(".") == 1 and f"`{key}`" not in manual] == []


def test_the_model_section_has_a_key_for_each_field_of_a_candidate():
    assert list(ModelSection.model_fields) == [
        "preset",
        *MODEL_KEYS,
        "transform_metric",
        "linear_weights",
    ]


@pytest.mark.parametrize(
    ("text", "ks"),
    [
        ("1:2:7", [1, 3, 5, 7]),
        ('"1:2:8"', [1, 3, 5, 7]),
        ("2:4", [2, 3, 4]),
        ("5", [5]),
        ("[5, 1, 5]", [1, 5]),
        ("sqrt", "sqrt"),
    ],
)
def test_k_in_every_spelling(text, ks):
    assert parsed(f"model:\n  k: {text}").model.k == ks


def test_scalars_keep_their_meaning():
    config = parsed(
        "name: 2024\ndata: {label: no, drop: 010, missing: [-999, null], header: no}\ngenerate:"
        " {noise: 1e-3}"
    )
    assert (config.name, config.data.label[0], config.data.drop, config.data.missing) == (
        "2024",
        "no",
        ["010"],
        ["-999"],
    )
    assert (config.data.header, config.generate.noise) == (False, 0.001)


def test_a_written_config_reads_back_the_same():
    config = parsed(
        "data: {path: {file: 'a: b.mat', arrays: {features: X}}, label: 'null', separator:"
        " tab}\nablation: {vary: {model.k: [1:2:5]}}"
    )
    assert parsed(yaml_text.dumps(config.model_dump())) == config


def test_a_named_file_replaces_config_yaml():
    Path("config.yaml").write_text("data: {drop: [a]}")
    Path("other.yaml").write_text("data: {path: x.csv}")
    changes = parse_assignments(["model.k=[3, 5]", "data.path.sheet=#2: new"])
    config = validate(merge_files([Path("other.yaml")], changes))
    assert (config.name, config.data.drop, config.model.k, config.data.path.sheet) == (
        "x",
        [],
        [3, 5],
        "#2: new",
    )
    assert validate(merge_files([], {})).data.drop == ["a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: {metrc: cosine}", "model.metrc is not a config key. Did you mean model.metric?"),
        ("k: 3", "Did you mean model.k?"),
        (
            "model: {metric: [cosine, euclidian]}",
            "model.metric cannot be 'euclidian'.*Did you mean euclidean",
        ),
        ("model: {k: 0}", "model.k cannot be '0'.*at least 1"),
        ("model: {k: 2.5}", "whole number"),
        ("model: {k: '21:2:1'}", "the range is empty"),
        ("model: {k: '1:999999999'}", "over the limit"),
        ("model: {weights: []}", "model.weights cannot be"),
        ("split: {test_ratio: 30}", "split.test_ratio cannot be '30': it must be less than 1"),
        ("generate: {noise: nan}", "generate.noise cannot be"),
        ("generate: {scales: [1, 2, 3]}", "3 factors, but generate.features is 2"),
        ("generate: {per_class: 9000000}", "27,000,000 rows are over the limit"),
        ("cv: {folds: 1}", "from 2, loo or none"),
        ("cv: {folds: none}", "needs a single candidate.*model.k and model.weights"),
        ("cv: {folds: loo, repeats: 2}", "Set cv.repeats to 1"),
        ("split: {method: last, repeats: 2}", "Set split.repeats to 1"),
        (
            "data: {path: a, test_path: b}\nsplit: {repeats: 2}",
            "data.test_path gives the same rows",
        ),
        ("data: {path: a, test_path: b}\nsplit: {method: kfold}", "cannot go with data.test_path"),
        ("data: {test_path: b}", "needs data.path"),
        ("data: {encoding: klingon}", "use a text encoding"),
        ("name: ../up", "name cannot be '../up'"),
        ("name: Store", "keeps results/store/ for itself"),
        ("cv: {seed: 1}\ncv: {folds: 3}", "line 2: the key cv is repeated"),
        ("model:\n\tk: 3", "line 2 is not valid YAML"),
        ("- a", "is not a config"),
        ("a: &a [*a]", "not valid YAML"),
        pytest.param(BOMB, "too large once its aliases", id="aliases"),
        pytest.param(
            f"ablation: {{variants: {{a: &a {'x' * 99_999}, b: [{'*a,' * 999}]}}}}",
            "too large once",
            id="long aliases",
        ),
        ("a: &a [x]\n? *a\n: 1", "line 1: a key must be a name"),
        ("data: {path: a}\ngenerate: {label_noise: 0.1}", "generate.label_noise changes generated"),
        ("data: {path: a}\ngenerate: {scales: [1, 9]}", "generate.scales changes generated"),
    ],
)
def test_a_bad_config_names_the_cause(text, message):
    with pytest.raises(KnnlabError, match=message):
        parsed(text)


def test_folder_names_are_legal_and_distinct():
    assert [
        names.make_study_name(names.get_stem(p))
        for p in ("a/b.csv.gz", r"C:\x\store.csv", "con.txt", "...csv")
    ] == ["b", "store-data", "_con", "__"]
    folders = names.name_folders(["model.scaling=none", "../up", "..\\up", "a", "A", "x" * 99])
    assert folders["model.scaling=none"] == "model.scaling=none"
    assert len({folder.casefold() for folder in folders.values()}) == 6
    assert all(
        names.make_legal(folder) == folder and ".." not in folder for folder in folders.values()
    )


def test_variants_come_one_at_a_time_or_as_a_grid():
    vary = "vary: {model.scaling: [none, minmax], model.k: [[1, 3]]}"
    listed = variants_of(
        parsed(
            f"data: {{drop: z}}\nablation: {{{vary}, variants: {{a: {{cv: {{seed: 1}}}}}},"
            " drop_each_feature: true}"
        ),
        ["x"],
    )
    assert [v.name for v in listed] == [
        "model.scaling=none",
        "model.scaling=minmax",
        "model.k=[1, 3]",
        "a",
        "without x",
    ]
    assert (listed[2].config.model.k, listed[3].config.cv.seed, listed[4].config.data.drop) == (
        [1, 3],
        1,
        ["z", "x"],
    )
    grid = variants_of(parsed(f"ablation: {{{vary}, design: full_grid}}"), [])
    assert [v.name for v in grid] == [
        "model.scaling=none, model.k=[1, 3]",
        "model.scaling=minmax, model.k=[1, 3]",
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ablation.variants": {"odd": {"model.k": 0}}}, "Variant 'odd': model.k cannot be '0'"),
        (
            {"ablation.vary": {"model.scalling": ["none"]}},
            "Variant 'model.scalling=none'.*Did you mean model.scaling",
        ),
        ({"ablation.vary": {"predict.path": ["a"]}}, "predict.path cannot vary"),
        ({"ablation.vary": {"cv.seed": [1, 1]}}, "that name is taken"),
        ({"ablation.variants": {"base": {"cv.seed": 1}}}, "that name is taken"),
        ({"ablation.vary": {"generate.noise": [2]}, "data.path": "a"}, "data.path turns off"),
        (
            {"ablation.vary": {"data.path": ["c"]}, "data.path": "a", "data.test_path": "b"},
            "Set data.test_path too",
        ),
        (
            {
                "ablation.vary": {
                    key: list(range(999)) for key in ("cv.seed", "split.seed", "generate.seed")
                },
                "ablation.design": "full_grid",
            },
            "over the limit of 1,000",
        ),
    ],
)
def test_a_bad_variant_is_named(settings, message):
    with pytest.raises(KnnlabError, match=message):
        variants_of(config_of(settings), [])
