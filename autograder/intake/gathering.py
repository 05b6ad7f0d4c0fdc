"""Reading one student's files out of a tree, within limits."""

from collections.abc import Sequence

from autograder.course import given
from autograder.course.part import Part
from autograder.intake import names
from autograder.intake.notes import merged_notes
from autograder.intake.trees import MAX_FOLDER_DEPTH, Node, Unreadable, open_zip, read_whole, zip_nodes
from autograder.source.file import Note

# A larger text file is taken for data, and larger data is told from other versions by its checksum.
MAX_FILE_BYTES = 20_000_000
MAX_BYTES = 100_000_000
MAX_ZIP_BYTES = 200_000_000
MAX_FILES = 5_000
MAX_DATA_FILES = 500
MAX_ZIP_DEPTH = 3


class _TooManyFiles(Exception):
    pass


class _Budget:
    """The bytes that may still be read. A file is charged first, so one that is too big is never unpacked."""

    def __init__(self, limit: int, what: str) -> None:
        self._left = limit
        self._refusal = f"it would take {what} over the limit of {limit // 1_000_000} MB"

    def read(self, node: Node) -> bytes:
        if node.size > self._left:
            raise Unreadable(self._refusal)
        self._left -= node.size
        return read_whole(node, node.size)


class Gathered:
    """The source and data files in all the folders and zips among `nodes`.

    The limits grow by what `parts` give, so that handing that back takes none of a student's own room.
    """

    def __init__(self, nodes: list[Node], parts: Sequence[Part] = ()) -> None:
        self.files: dict[str, bytes] = {}
        self.data: dict[str, bytes] = {}
        self.skipped: list[tuple[str, str]] = []
        self.checksums: dict[str, str] = {}
        self._notes: list[Note] = []
        self._count = 0
        # Saving a file again with Windows's line ends can double it.
        given_bytes = 2 * sum(min(sum(part.given_sizes.values()), given.MAX_BYTES) for part in parts)
        self._unpacked = _Budget(MAX_BYTES + given_bytes, "the submission")
        self._zipped = _Budget(MAX_ZIP_BYTES + given_bytes, "the submission's zips")
        self._most_data_files = MAX_DATA_FILES + sum(len(part.given_sizes) for part in parts)
        self._given = {(names.plain(name), size) for part in parts for name, size in part.given_sizes.items()}
        self._waiting_data: list[tuple[str, Node]] = []
        try:
            self._walk(nodes, "", 0)
        except _TooManyFiles:
            text = (
                f"The submission holds more than {MAX_FILES:,} files and folders, so the rest was not read."
            )
            self._notes.append(Note(text=text, review=True))
        self._read_data()

    @property
    def notes(self) -> tuple[Note, ...]:
        return merged_notes(self._notes)

    def _walk(self, nodes: list[Node], folder: str, zips: int) -> None:
        # Loose source is read first, so that a huge folder or zip beside it cannot use up the limits.
        for node in sorted(nodes, key=lambda node: (bool(node.children), names.suffix(node.name) == "zip")):
            self._count += 1
            if self._count > MAX_FILES:
                raise _TooManyFiles
            path = f"{folder}{node.name}"
            try:
                self._take(node, path, zips)
            except Unreadable as why:
                self._leave_unread(node, path, why, review=True)

    def _take(self, node: Node, path: str, zips: int) -> None:
        suffix = names.suffix(node.name)
        is_notebook = ".ipynb" in names.base(path).lower()
        is_large_text = suffix in ("txt", "") and node.size > MAX_FILE_BYTES and not is_notebook
        if names.is_litter(node.name):
            self.skipped.append((path, names.WHY_LITTER))
        elif node.children:
            self._folder(node.children(), path, zips)
        elif suffix == "zip" and (names.plain(path), node.size) in self._given:
            # The course gave this zip as data, and what it unpacks to is none of the student's work.
            self._waiting_data.append((path, node))
        elif suffix == "zip":
            self._zip(self._zipped.read(node), path, zips)
        elif suffix not in names.SOURCE_SUFFIXES or is_large_text:
            self._waiting_data.append((path, node))
        elif node.size > MAX_FILE_BYTES and not is_notebook:
            raise Unreadable(f"it is over the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        else:
            self._file(node, path, zips)

    def _read_data(self) -> None:
        """Read the data files last, so that they never crowd out source, and smallest first, so that most
        fit.
        """
        for path, node in sorted(self._waiting_data, key=lambda waiting: waiting[1].size):
            try:
                if len(self.data) >= self._most_data_files:
                    raise Unreadable(f"it is past the limit of {self._most_data_files:,} data files")
                self.data[path] = self._unpacked.read(node)
            except Unreadable as why:
                # This file cannot be the code. If the code names it, `find_work` holds any loss of marks.
                self._leave_unread(node, path, why, review=False)
            else:
                self.skipped.append((path, f"it is {names.foreign_kind(path) or 'not Python source'}"))
                if node.size > MAX_FILE_BYTES:
                    self.checksums[path] = node.checksum()

    def _leave_unread(self, node: Node, path: str, why: Unreadable, review: bool) -> None:
        self.skipped.append((path, str(why)))
        self.checksums[path] = node.checksum()
        self._notes.append(Note(text=f"{path} was not read, because {why}.", file=path, review=review))

    def _folder(self, children: list[Node], path: str, zips: int) -> None:
        held = {child.name for child in children}
        if held & names.ENVIRONMENT_SIGNS:
            self.skipped.append((path, "it is a Python environment"))
        elif names.base(path) == "autograder" and {"intake", "sandbox"} <= held:
            self.skipped.append((path, "it is a copy of the autograder"))
        elif path.count("/") - zips >= MAX_FOLDER_DEPTH:
            raise Unreadable(f"it is more than {MAX_FOLDER_DEPTH} folders deep")
        else:
            self._walk(children, f"{path}/", zips)

    def _zip(self, data: bytes, path: str, zips: int) -> None:
        if zips >= MAX_ZIP_DEPTH:
            raise Unreadable(f"it is inside {MAX_ZIP_DEPTH} other zips")
        # The zip stays open, since its data files are read last. It is in memory, so nothing needs closing.
        self._walk(zip_nodes(open_zip(data)), f"{path}/", zips + 1)

    def _file(self, node: Node, path: str, zips: int) -> None:
        data = self._unpacked.read(node)
        if data.startswith(b"PK\3\4") and not names.foreign_kind(path, data):
            self._zip(data, path, zips)
            return
        # A zip can hold one name twice, and so can two uploads.
        if self.files.get(path, data) != data:
            folder, slash, name = path.rpartition("/")
            path = f"{folder}{slash}copy {self._count}/{name}"
        self.files[path] = data
