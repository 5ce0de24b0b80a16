from concurrent.futures import ThreadPoolExecutor

from trident.runtime.locks import SERVER_LOCK, is_held


def test_those_who_ask_about_a_lock_do_not_take_each_other_for_its_holder(home):
    with ThreadPoolExecutor(4) as askers:
        assert not any(askers.map(lambda _: is_held(home, SERVER_LOCK), range(400)))
        with home.lock(SERVER_LOCK):
            assert all(askers.map(lambda _: is_held(home, SERVER_LOCK), range(400)))
