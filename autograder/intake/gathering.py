"""Reading one student's files out of a tree, within limits."""

from autograder.intake import names
from autograder.intake.trees import MAX_FOLDER_DEPTH, Node, Unreadable, open_zip, read_whole, zip_nodes
from autograder.python.source import Note

MAX_FILE_BYTES = 20_000_000
MAX_BYTES = 100_000_000
MAX_FILES = 5_000
MAX_DATA_FILES, MAX_DATA_BYTES = 500, 50_000_000
MAX_ZIP_DEPTH = 3
MAX_NOTES = 10


class _OverLimit(Exception):
    pass


class Gathered:
    """The source and data files in all the folders and zips among `nodes`."""

    def __init__(self, nodes: list[Node]) -> None:
        self.files: dict[str, bytes] = {}
        self.data: dict[str, bytes] = {}
        self.skipped: list[tuple[str, str]] = []
        self.checksums: dict[str, str] = {}
        self.notes: list[Note] = []
        self._bytes = self._data_bytes = self._count = 0
        try:
            self._walk(nodes, "", 0)
        except _OverLimit as limit:
            text = f"The submission holds more than {limit}, so the rest of it was not read."
            self.notes.append(Note(text=text, review=True))

    def _walk(self, nodes: list[Node], folder: str, zips: int) -> None:
        # Loose source first, so that a huge folder or zip beside it cannot use up the limits.
        for node in sorted(nodes, key=lambda node: (bool(node.children), names.suffix(node.name) == "zip")):
            self._count += 1
            if self._count > MAX_FILES:
                raise _OverLimit(f"{MAX_FILES:,} files")
            path = f"{folder}{node.name}"
            try:
                self._take(node, path, zips)
            except Unreadable as why:
                self.skipped.append((path, str(why)))
                self.checksums[path] = node.checksum()
                if len(self.notes) < MAX_NOTES:
                    self.notes.append(
                        Note(text=f"{path} was not read, because {why}.", file=path, review=True)
                    )

    def _take(self, node: Node, path: str, zips: int) -> None:
        suffix = names.suffix(node.name)
        if names.is_litter(node.name):
            self.skipped.append((path, names.WHY_LITTER))
        elif node.children:
            self._folder(node.children(), path, zips)
        elif suffix == "zip":
            self._zip(self._read(node, MAX_BYTES), path, zips)
        elif suffix in names.SOURCE_SUFFIXES:
            self._file(node, path, zips)
        else:
            if why := node.refused or self._data_file(node, path):
                self.checksums[path] = node.checksum()
            self.skipped.append((path, why or f"it is {names.foreign_kind(path) or 'not Python source'}"))

    def _data_file(self, node: Node, path: str) -> str:
        """Why it was not read, if it was not. Data has its own limits, so that it never crowds out source."""
        if len(self.data) >= MAX_DATA_FILES or self._data_bytes >= MAX_DATA_BYTES:
            return f"it is past the limit of {MAX_DATA_FILES} data files or {MAX_DATA_BYTES // 1_000_000} MB"
        self._data_bytes += MAX_FILE_BYTES  # If it is refused, it has been unpacked all the same.
        try:
            self.data[path] = read_whole(node, MAX_FILE_BYTES)
        except Unreadable as why:
            return str(why)
        self._data_bytes += len(self.data[path]) - MAX_FILE_BYTES
        return ""

    def _folder(self, children: list[Node], path: str, zips: int) -> None:
        held = {child.name for child in children}
        if "pyvenv.cfg" in held or "conda-meta" in held:
            self.skipped.append((path, "it is a Python environment"))
        elif names.base(path) == "autograder" and {"intake", "sandbox"} <= held:
            self.skipped.append((path, "it is a copy of the autograder"))
        elif path.count("/") >= MAX_FOLDER_DEPTH:
            raise Unreadable(f"it is more than {MAX_FOLDER_DEPTH} folders deep")
        else:
            self._walk(children, f"{path}/", zips)

    def _zip(self, data: bytes, path: str, zips: int) -> None:
        if zips >= MAX_ZIP_DEPTH:
            raise Unreadable(f"it is inside {MAX_ZIP_DEPTH} other zips")
        with open_zip(data) as archive:
            self._walk(zip_nodes(archive), f"{path}/", zips + 1)

    def _file(self, node: Node, path: str, zips: int) -> None:
        data = self._read(node, MAX_FILE_BYTES)
        if data.startswith(b"PK\3\4") and not names.foreign_kind(path, data):
            self._zip(data, path, zips)
            return
        # A zip can hold one name twice, and so can two uploads.
        if self.files.get(path, data) != data:
            folder, slash, name = path.rpartition("/")
            path = f"{folder}{slash}copy {self._count}/{name}"
        self.files[path] = data

    def _read(self, node: Node, limit: int) -> bytes:
        if self._bytes > MAX_BYTES:
            raise _OverLimit(f"{MAX_BYTES // 1_000_000} MB")
        # A file that is refused has been unpacked too, so it counts in full.
        charge = limit if node.read else 0
        self._bytes += charge
        data = read_whole(node, limit)
        self._bytes += len(data) - charge
        return data
