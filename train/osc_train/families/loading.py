"""From a model folder back to PyTorch."""

import safetensors.torch

from osc_screen.model.folder import WEIGHTS, ModelFolder
from osc_train.families import FAMILIES
from osc_train.networks.corrected import CorrectedModel
from osc_train.networks.model import Architecture, Model


def load_model(folder: ModelFolder) -> Model:
    """Build the PyTorch model that a folder of any format holds."""
    fields = folder.manifest.architecture
    architecture = Architecture.from_json(fields, FAMILIES[fields["family"]].read_config)
    model = CorrectedModel(architecture) if architecture.corrections else Model(architecture)
    model.load_state_dict(safetensors.torch.load(folder.read(WEIGHTS)))
    return model.eval()
