"""What a workspace means, as plain data that a later release must give again."""

import numpy as np

from casesculpt.scenes.frames import Frames


def meaning(workspace):
    data, run = workspace.sources.main, workspace.run
    found = {
        "features": data.feature_names,
        "categories": data.categories,
        "target": data.target_column,
        "classes": data.class_counts,
        "roles": [column.role for column in data.columns],
        "missing": int(np.isnan(data.values).sum()),
        "sums": np.nansum(workspace.sources.values, axis=0).round(6).tolist(),
        "first row": [text for _, text in workspace.sources.preview(0)],
    }
    if run is None:
        return found
    frames = Frames(run, workspace.projection)
    found |= {"step": run.step, "kept": run.kept().tolist(), "test": run.test.tolist()}
    for step in (0, run.step):
        frame = frames.frame(step)
        found[f"step {step}"] = {
            "labels": "".join(map(str, frame.y.tolist())),
            "predicted": "".join(map(str, frame.predicted.tolist())),
            "competence": round(float(np.abs(frame.competence[frame.alive]).sum()), 7),
        }
    return found
