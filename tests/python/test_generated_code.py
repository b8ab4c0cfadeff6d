"""The committed Protobuf code matches proto/, and the methods match the engine's catalogue."""

import importlib
import inspect
import runpy
import subprocess
from pathlib import Path

import numpy as np
from google.protobuf import descriptor_pb2

import variate
from variate.v1.sampler_service_pb2 import SampleRequest

ROOT = Path(__file__).parents[2]
PROTO = ROOT / "proto"


def clear_json_names(messages):
    """protoc adds them to a descriptor set, but not to Python code."""
    for message in messages:
        clear_json_names(message.nested_type)
        for field in message.field:
            field.ClearField("json_name")


def test_generated_code_holds_the_current_protos(tmp_path):
    protos = sorted(PROTO.glob("variate/v1/*.proto"))
    subprocess.run(["protoc", "-I", PROTO, "-o", tmp_path / "set", *protos], check=True)
    files = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    assert len(files) == len(protos) > 0
    for current in files:
        clear_json_names(current.message_type)
        module = importlib.import_module(current.name.replace("/", ".").replace(".proto", "_pb2"))
        committed = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        assert committed == current, "run `make generate-python`"


def test_generated_module_and_readme_match_the_catalogue():
    generate_files = runpy.run_path(ROOT / "client/python/generate_distributions.py")["generate_files"]
    for file, expected in generate_files().items():
        assert file.read_text() == expected, "run `make generate-python`"


def test_catalogue_and_protos_list_the_same_distributions(catalogue):
    assert set(catalogue) == {field.name for field in SampleRequest.DESCRIPTOR.oneofs_by_name["distribution"].fields}


def test_method_documents_and_forwards_each_parameter(catalogue_entry):
    names = [parameter["name"] for parameter in catalogue_entry.parameters]
    method = getattr(variate.request, catalogue_entry.name)
    common = ["seed", "path", "keys", "dtype", "window", "algorithm", "out"]
    assert list(inspect.signature(method).parameters) == ["shape", *names, *common]
    assert all(f"{name}: " in method.__doc__ for name in names)

    parameters = {
        parameter["name"]: 1 if parameter["kind"] == "flag" else np.full((1,) * parameter["row_axes"], 2 + index)
        for index, parameter in enumerate(catalogue_entry.parameters)
    }
    request = method(3, **parameters)
    assert (request.distribution, request.parameters) == (catalogue_entry.name, parameters)
