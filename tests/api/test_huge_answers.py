import socket
import threading

import httpx
import pytest
import uvicorn
from fastapi import FastAPI

from marginline.api.replies import reply

SIZE = 2**32 + 5


@pytest.mark.slow
def test_an_answer_of_over_four_gigabytes_arrives_whole():
    app = FastAPI()
    app.get("/")(lambda: reply(bytes(SIZE)))  # zeros take no memory until they are written to
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        serving = threading.Thread(target=server.run, args=([listener],))
        serving.start()
        try:
            with httpx.stream("GET", url, timeout=120, trust_env=False) as answer:
                assert answer.headers["content-length"] == str(SIZE)
                assert sum(map(len, answer.iter_raw())) == SIZE
        finally:
            server.should_exit = True
            serving.join()
