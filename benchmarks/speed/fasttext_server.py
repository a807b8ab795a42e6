"""The server's peer: FastAPI around fastText, with a model for each task. Its argument is their folder.

It has what makes such a server quickest: uvloop, httptools, no access log, no response model, and no thread pool.
"""

import gc
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from benchmarks.harness.peers import import_peer
from khichdi.runtime.console import note
from khichdi.serving.listening import listen
from recipes.common.svm import tokenised


class Comment(BaseModel):
    text: str


def serve(folder: Path) -> None:
    app, models = FastAPI(), {path.stem: import_peer("fasttext").load_model(str(path)) for path in folder.glob("*.bin")}

    @app.post("/predict")
    async def predict(comment: Comment) -> Response:
        tasks, texts = {}, list(tokenised([comment.text]))
        for task, model in models.items():
            (labels,), (probabilities,) = model.predict(texts, k=-1)
            by_label = {
                label.removeprefix("__label__"): float(p) for label, p in zip(labels, probabilities, strict=True)
            }
            tasks[task] = {"label": next(iter(by_label)), "probabilities": by_label}
        return JSONResponse({"tasks": tasks})

    tokenised(["a first comment"])
    with listen("127.0.0.1", 0) as listener:
        note(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}")
        gc.freeze()
        uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="error")).run([listener])


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
