"""The sentence models on offer, known by ids that are never paths."""

from collections.abc import Callable, Sequence
from copy import copy

from lipread.errors import ModelError, NotFoundError
from lipread.people.home import Home, Person
from lipread.reading.model import DEFAULT_MODEL, Model, bundled_model
from lipread.reading.reader import Reader, load_model

_TUNED = "tuned-"


class Models:
    """Those given, of which the first is the default; the bundled one; and each person's own."""

    def __init__(self, readers: Sequence[Reader], home: Home, device: str = "cpu") -> None:
        self._everyone: Callable[[], list[Person]] = home.everyone
        self._device = device
        self._shared: dict[str, Reader] = {}
        self._tuned: dict[str, Reader] = {}  # by person
        for reader in readers:
            if self._shared.setdefault(id := reader.model.folder.resolve().name, reader) != reader:
                raise ModelError(f"two models are called {id}: rename one's folder")
        if DEFAULT_MODEL not in self._shared:
            self._shared[DEFAULT_MODEL] = load_model(device=device)
        self.default = next(iter(self._shared.values()))

    def shared_only(self) -> Models:
        """A view that knows of no person."""
        view = copy(self)
        view._everyone = list
        return view

    def is_personal(self, id: str) -> bool:
        """Whether it has the form of a tuned model's id, be there such a model or not."""
        return id.startswith(_TUNED) and id not in self._shared

    def owners(self) -> dict[str, Person | None]:
        """Every id, with the person to whom that model is tuned."""
        tuned = {id: each for each in self._everyone() if (id := self.id_for(each))}
        return dict.fromkeys(self._shared) | tuned

    def reader(self, id: str) -> Reader:
        if id in self._shared:
            return self._shared[id]
        for person in self._everyone():
            if id == _TUNED + person.id and (reader := self._own(person)):
                return reader
        raise NotFoundError(f"there is no model {id!r}: choose from {', '.join(self.owners())}")

    def id_for(self, person: Person) -> str | None:
        return _TUNED + person.id if self._own(person) else None

    def to_tune_for(self, person: Person) -> Model:
        """Their own, or else the first that can be tuned."""
        readers = filter(None, [self._own(person), *self._shared.values()])
        tunable = (reader.model for reader in readers if reader.model.config.is_tunable)
        return next(tunable, None) or bundled_model()

    def forget(self, person: Person) -> None:
        self._tuned.pop(person.id, None)

    def _own(self, person: Person) -> Reader | None:
        """A damaged one counts as none, so that it stops nobody else and can be tuned anew."""
        if not (folder := person.tuning.model):
            return None
        reader = self._tuned.get(person.id)
        if not reader or reader.model.folder != folder:
            try:
                reader = self._tuned[person.id] = load_model(folder, device=self._device)
            except ModelError:
                return None
        return reader
