"""Runs the nodes of a `RayCluster`: one more for each line of input, the first of them the head.

Ray is kept on loopback by RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0, under which `ray start` makes only
a head. `cluster_utils` is Ray's own way to have several nodes on one machine.
"""

import os
import sys

from ray.cluster_utils import Cluster

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
cpus, port = sys.argv[1:]
cluster = Cluster()
for _ in sys.stdin:
    head = {"gcs_server_port": int(port), "include_dashboard": False}
    node = cluster.add_node(
        node_ip_address="127.0.0.1",
        num_cpus=int(cpus),
        object_store_memory=2**30,
        **({} if cluster.head_node else head),
    )
    print(*(process.pid for _, process in node.live_processes()), file=answers, flush=True)
