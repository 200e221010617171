"""Putting the gateway together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from kernelgate.v1 import camera_pb2, fire_pb2, jobs_pb2, models_pb2, table_pb2, texture_pb2, toll_pb2
from kernelgate_core.tasks import TASKS
from kernelgate_server.gateway.camera import Camera
from kernelgate_server.gateway.fire import Fire
from kernelgate_server.gateway.inference import inference_pb2
from kernelgate_server.gateway.jobs import Jobs
from kernelgate_server.gateway.models import Models
from kernelgate_server.gateway.open_inference import OpenInference
from kernelgate_server.gateway.peers import Peers, remote_peers
from kernelgate_server.gateway.routes import Routes
from kernelgate_server.gateway.table import Table
from kernelgate_server.gateway.texture import Texture
from kernelgate_server.gateway.toll import Toll
from kernelgate_server.runtime.resources import Resources
from kernelgate_server.runtime.rpc import Endpoint


@asynccontextmanager
async def start(resources: Resources, peers: Peers | None = None) -> AsyncIterator[list[Endpoint]]:
    """With no `peers`, the inner services are at the addresses in the settings."""
    async with AsyncExitStack() as stack:
        routes = Routes(resources, peers or remote_peers(stack, resources.settings))
        resources.models.serve(TASKS)
        jobs = Jobs(routes)
        stack.callback(asyncio.create_task(jobs.keep_counting()).cancel)
        yield [
            Endpoint(camera_pb2, Camera(routes), "predict"),
            Endpoint(fire_pb2, Fire(routes), "predict"),
            Endpoint(texture_pb2, Texture(routes), "predict"),
            Endpoint(toll_pb2, Toll(routes), "predict"),
            Endpoint(table_pb2, Table(routes), "predict"),
            Endpoint(inference_pb2, OpenInference(routes, resources), "predict"),
            Endpoint(models_pb2, Models(routes, resources), "manage", ("GetModel", "ListModels"), routes.catalog.learn),
            Endpoint(jobs_pb2, jobs, "manage"),
        ]
