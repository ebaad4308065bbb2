"""Prints what KServe's client makes of the server at the given URL, and of its model `demo`."""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig


def request(rows, binary=False):
    tensor = InferInput("input", list(np.shape(rows)), "FP64")
    tensor.set_data_from_numpy(np.array(rows, float), binary_data=binary)
    return InferRequest("demo", [tensor])


async def main(url):
    seen = {"scores": [], "errors": []}
    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        seen["ready"] = [
            await client.is_server_live(url),
            await client.is_server_ready(url),
            await client.is_model_ready(url, "demo"),
            await client.is_model_ready(url, "absent"),
        ]
        for binary in (False, True):
            answer = await client.infer(url, request([[0, 0], [6, 8]], binary), "demo")
            scores = answer.get_output_by_name("decision_function").as_numpy()
            seen["scores"].append(scores.tolist())
        for rows, name in ([[0, 0]], "absent"), ([[1, 2, 3, 4, 5]], "demo"):
            try:
                await client.infer(url, request(rows), name)
            except httpx.HTTPStatusError as error:
                seen["errors"].append([str(error), error.response.json()["detail"]])
    print(json.dumps(seen))


asyncio.run(main(sys.argv[1]))
