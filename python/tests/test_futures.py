import concurrent.futures
import pickle
import queue
import sys
import threading

import allot
import pytest
from allot import Job
from driver import PATIENCE, UNTIL_GO, alive, eventually, kill
from relay import Relay


def watchers():
    return [thread for thread in threading.enumerate() if thread.name == "allot-watcher"]


def test_a_future_runs_and_gives_its_outcome(client, cli):
    future = client.submit(Job(UNTIL_GO, name="pair", array=range(2)))
    assert isinstance(future, concurrent.futures.Future)
    eventually(future.running)
    assert repr(future) == "<allot.Future of job 1 (pair): running>"
    with pytest.raises(concurrent.futures.TimeoutError):
        future.result(0)
    cli.write("go")
    assert future.result(PATIENCE) == allot.Outcome("1", "pair", allot.TaskCounts(0, 0, 2, 0, 0))
    assert not future.running()
    assert not future.cancel()


def test_a_failure_says_why(client):
    future = client.submit(Job("exit 3", name="broken"))
    with pytest.raises(allot.JobFailedError, match=r"^job 1 \(broken\) failed: exit code 3$"):
        future.result(PATIENCE)
    copy = pickle.loads(pickle.dumps(future.exception()))
    assert (copy.reason, copy.outcome.tasks.failed) == ("exit code 3", 1)


def test_a_failure_can_be_printed_without_a_server(client, cli):
    error = client.submit(Job("false", name="broken")).exception(PATIENCE)
    cli("server", "stop")
    assert str(error) == "job 1 (broken) failed: see 'allot tasks 1 --attempts'"


def test_cancelling_ends_a_job_that_waits_or_runs(client, cli):
    running, queued, other = client.submit_all([Job(f"echo $$ >pid; {UNTIL_GO}", gpus=1)] * 3)
    pid = cli.pid_in("pid")
    assert queued.cancel()
    cli("cancel", other.id)
    assert running.cancel()
    assert not alive(pid)
    assert not allot.wait([running, queued, other], PATIENCE).not_done
    for future in (running, queued, other):
        assert cli.state(future.id) == "cancelled"
        with pytest.raises(allot.CancelledError):
            future.result()


def test_futures_mix_with_an_executors(client, cli):
    slow, broken = client.submit_all([Job(UNTIL_GO), Job("false")])
    with concurrent.futures.ThreadPoolExecutor() as pool:
        local = pool.submit(slow.result, PATIENCE)
        done, _ = concurrent.futures.wait([slow, broken, local], PATIENCE, allot.FIRST_EXCEPTION)
        cli.write("go")
        assert done == {broken}
        assert local.result().id == slow.id


def test_as_completed_goes_by_the_order_of_ending(client, cli):
    slow, quick = client.submit_all([Job(UNTIL_GO), Job("true")])
    ending = allot.as_completed([slow, quick], PATIENCE)
    assert next(ending) is quick
    cli.write("go")
    assert list(ending) == [slow]


def test_a_callback_can_submit_more(client, cli):
    followers = queue.Queue()
    client.submit(Job(UNTIL_GO)).add_done_callback(lambda _: followers.put(client.submit(Job("true"))))
    cli.write("go")
    assert followers.get(timeout=PATIENCE).result(PATIENCE).id == "2"


def test_a_callback_that_exits_leaves_nobody_waiting(client, cli):
    first, second = client.submit_all([Job(UNTIL_GO), Job("sleep 600")])
    first.add_done_callback(lambda _: sys.exit(3))
    cli.write("go")
    assert second.exception(PATIENCE).code == 3


def test_threads_share_a_client(client):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        ids = pool.map(lambda _: client.submit(Job("true")).result(PATIENCE).id, range(64))
        assert sorted(map(int, ids)) == list(range(1, 65))


def test_a_job_from_the_command_line_can_be_awaited(client, cli):
    id = cli.submit(UNTIL_GO)
    futures = [client.future(id), client.future(int(id))]
    cli.write("go")
    assert [future.result(PATIENCE).id for future in futures] == [id, id]
    assert client.future(id).done()
    with pytest.raises(allot.NotFoundError, match="there is no job 99"):
        client.future(99)


def test_a_retry_reruns_what_failed_with_its_changes(client, cli):
    first = client.submit(Job("echo >>ran; [ $ALLOT_TASK = 0 ] || [ $ALLOT_DEVICE_COUNT = 1 ]", array="0-1"))
    assert first.exception(PATIENCE).reason == "1 of 2 tasks failed; 1.1: exit code 1"
    assert client.retry(first, gpus=1).result(PATIENCE).tasks.succeeded == 2
    assert len(cli.lines("ran")) == 3
    with pytest.raises(allot.ConflictError, match="nothing of 1 has failed"):
        client.retry(first)


@pytest.mark.usefixtures("client")
def test_late_news_of_the_end_before_a_retry_does_not_end_the_retry(cli):
    with Relay(cli) as relay:
        client = allot.Client(relay.url)
        first = client.submit(Job(UNTIL_GO))
        eventually(first.running)
        relay.events_flow.clear()
        assert first.cancel()
        second = client.retry(first)
        looks = relay.requests.count("GET jobs")
        relay.events_flow.set()
        eventually(lambda: second.done() or relay.requests.count("GET jobs") > looks)
        cli.write("go")
        assert second.result(PATIENCE).tasks.succeeded == 1


@pytest.mark.usefixtures("client")
def test_ends_that_the_stream_lost_are_caught_up(cli):
    with Relay(cli) as relay:
        future = allot.Client(relay.url).submit(Job(UNTIL_GO))
        eventually(future.running)
        relay.events_flow.clear()
        cli.write("go")
        cli("wait", future.id)
        relay.drop_streams()
        relay.events_flow.set()
        assert future.result(PATIENCE).tasks.succeeded == 1


@pytest.mark.parametrize("upset", [lambda cli: kill(cli.server_pid()), lambda cli: cli("server", "restart")])
def test_futures_outlive_their_server(client, cli, upset):
    futures = client.submit_all([Job(f"echo >>ran; {UNTIL_GO}", gpus=0.5)] * 4)
    eventually(lambda: len(cli.lines("ran")) == 2)
    upset(cli)
    cli.write("go")
    assert [future.result(PATIENCE).id for future in futures] == ["1", "2", "3", "4"]
    assert len(cli.lines("ran")) == 4


def test_a_stop_is_not_undone_until_a_job_is_awaited_anew(client, cli):
    future = client.submit(Job(UNTIL_GO))
    eventually(future.running)
    cli("server", "stop")
    with pytest.raises(allot.UnreachableError, match="the server was stopped"):
        future.result(PATIENCE)
    cli("server", "status", code=1)
    cli.write("go")
    assert client.future(future.id).result(PATIENCE).tasks.succeeded == 1


@pytest.mark.usefixtures("client")
def test_many_futures_cost_one_thread_and_a_request_for_each_page(cli):
    eventually(lambda: not watchers())
    with Relay(cli) as relay:
        jobs = [Job(UNTIL_GO, gpus=1)] * 10_000 + [Job("true")] * 50 + [Job("false")] * 50
        futures = allot.Client(relay.url, patience=0).submit_all(jobs)
        assert sum(future.exception(PATIENCE) is None for future in futures[10_000:]) == 50
        assert not any(future.done() for future in futures[:10_000])
        assert len(watchers()) == 1
        assert relay.requests == ["POST jobs", "GET events", "GET jobs", "GET jobs"]
        cli("server", "stop")
