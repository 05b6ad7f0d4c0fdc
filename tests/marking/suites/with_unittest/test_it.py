import asyncio
import io
import unittest
import warnings
from unittest import mock

import ex
from ex import LIMIT, Empty, mean


class MeanTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.numbers = [1, 2]

    def setUp(self):
        self.result = mean(self.numbers)

    def test_set_up(self):
        self.assertAlmostEqual(self.result, 1.5)

    def test_subtests(self):
        for numbers, right in [([2], 2), ([1, 4], 2.5), ([3, 3], 3)]:
            with self.subTest(numbers=numbers):
                self.assertEqual(mean(numbers), right)

    def test_own_exception(self):
        with self.assertRaisesRegex(Empty, "no numbers") as caught:
            mean([])
        self.assertIs(type(caught.exception), Empty)
        self.assertEqual((caught.exception.count, caught.exception.args), (0, ("no numbers",)))

    @unittest.skip("later")
    def test_skipped(self):
        self.fail()

    @unittest.expectedFailure
    def test_expected_to_fail(self):
        self.assertEqual(mean([1]), 7)


class CleanupTest(unittest.TestCase):
    def tearDown(self):
        self.assertEqual(LIMIT, 10)

    def test_checked_on_the_way_out(self):
        self.assertTrue(ex.__doc__)


class PatchTest(unittest.TestCase):
    @mock.patch("ex.mean", return_value=7)
    def test_own_function(self, spy):
        self.assertEqual(ex.describe([1]), "Mean: 7")
        spy.assert_called_once_with([1])
        self.assertEqual(mean([4]), 4)

    def test_autospec(self):
        with mock.patch.object(ex, "mean", autospec=True, return_value=3) as spy:
            ex.describe([5])
        spy.assert_called_once_with([5])
        self.assertEqual(ex.describe([5]), "Mean: 5.0")

    def test_mock_open(self):
        with mock.patch("builtins.open", mock.mock_open(read_data="1\n5\n")) as opened:
            self.assertEqual(ex.read("in.txt"), [1, 5])
            ex.save("out.txt", [2])
        opened.assert_any_call("in.txt")
        opened().write.assert_called_once_with("2\n")

    @mock.patch("builtins.input", side_effect=["x", "4"])
    @mock.patch("sys.stdout", new_callable=io.StringIO)
    def test_input_and_output(self, out, _):
        self.assertEqual(ex.ask(), 4)
        self.assertEqual(out.getvalue(), "Again.\n")

    @mock.patch("ex.input", side_effect=KeyboardInterrupt)
    def test_ctrl_c(self, _):
        self.assertIsNone(ex.ask())

    def test_print(self):
        with mock.patch("builtins.print") as printed, mock.patch("builtins.input", side_effect=["", "1"]):
            ex.ask()
        printed.assert_called_once_with("Again.")

    def test_a_library_class(self):
        with mock.patch("pathlib.Path.exists", return_value=True):
            self.assertTrue(ex.is_saved("nowhere"))
        self.assertFalse(ex.is_saved("nowhere"))

    def test_a_mock_as_argument(self):
        server = mock.MagicMock()
        server.fetch.side_effect = [ConnectionError("down"), [2, 4]]
        self.assertEqual(ex.remote_mean(server), 3)
        self.assertEqual(server.mock_calls, [mock.call.fetch(), mock.call.fetch(), mock.call.close()])


class NoiseTest(unittest.TestCase):
    def test_warns(self):
        with self.assertWarnsRegex(DeprecationWarning, "mean"):
            ex.average([1])

    def test_a_warning_as_an_error(self):
        with warnings.catch_warnings(), self.assertRaises(DeprecationWarning):
            warnings.simplefilter("error")
            ex.average([1])

    def test_logs(self):
        with self.assertLogs("ex", "INFO") as logs:
            ex.describe([1])
        self.assertEqual(logs.output, ["INFO:ex:describing 1"])


class AsyncTest(unittest.IsolatedAsyncioTestCase):
    async def test_await(self):
        self.assertEqual(await ex.slow_mean([1, 2]), 1.5)


def test_asyncio_run():
    assert asyncio.run(ex.slow_mean([1, 2])) == 1.5
