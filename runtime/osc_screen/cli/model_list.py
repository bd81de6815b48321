"""What --list-models prints."""

from osc_screen.model.folder import ModelFolder, bundled_names
from osc_screen.model.manifest import Output
from osc_screen.predict.routing import AUTO, ORDER


def model_list() -> str:
    """Describe auto, and each bundled model with the test errors that its manifest records."""
    routed = ", ".join(name for name in ORDER if name in bundled_names())
    lines = [
        f"{AUTO}: The default. Each row goes to the first of {routed} that can vouch for it; "
        "pairs go to blend or cage."
    ]
    for name in bundled_names():
        manifest = ModelFolder.open(name).manifest
        lines += [
            f"{name}: {manifest.summary}",
            f"    takes: {', '.join(manifest.inputs)}",
            f"    gives: {', '.join(output.column for output in manifest.outputs)}",
            f"    test:  {', '.join(filter(None, map(_test_error, manifest.outputs)))}",
        ]
    return "\n".join(lines)


def _test_error(output: Output) -> str:
    """An output that is derived from others may have no labels to be tested on."""
    metrics = output.metrics
    if "mae" in metrics:
        return f"{output.name} MAE {metrics['mae']:.3f} {output.unit}".rstrip()
    if "auc" in metrics:
        return f"{output.name} AUC {metrics['auc']:.3f}, accuracy {metrics['accuracy']:.2f}"
    return ""
