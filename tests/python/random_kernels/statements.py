"""Stores, loops and branches."""

from .builder import Loop
from .expressions import ExpressionBuilder
from .program import node
from .windows import FLAG

STATEMENTS = {"output": 5, "definition": 2, "in_place": 2, "strided_stores": 1, "atomic": 1, "counted_loop": 2.5}
STATEMENTS |= {"while_loop": 0.5, "branch": 1.5, "early_return": 0.3, "shift_in_place": 0.5}
STATEMENTS |= {"walk": 1.5, "recurrence": 0.7, "swap": 0.3, "running_total": 1}


class StatementBuilder(ExpressionBuilder):
    def statement(self):
        nested = ("counted_loop", "while_loop", "branch", "walk", "recurrence", "running_total")
        is_allowed = {"early_return": len(self.scopes) == 1} | dict.fromkeys(nested, len(self.scopes) < 3)
        self.choose({name: weight for name, weight in STATEMENTS.items() if is_allowed.get(name, True)})()

    def definition(self):
        self.share(self.value(self.any_type()))

    def output(self, value=None):
        value = value or self.value(self.any_type())
        if self.chance(0.1) and (described := self.descriptor(value.type, None, exclusive=True)):
            return self.emit(described.store, value)
        window = self.any_window(value.type.shape, exclusive=True)
        self.store_to(window.on(self.array_for(window, value.type.element, 0.3)), value, window.mask)

    def in_place(self):
        """A value that was loaded is still needed after its place has been overwritten."""
        type = self.any_type()
        window = self.any_window(type.shape, exclusive=True)
        old = self.share(self.load_from(type, window.on(self.array_for(window, type.element, 0.5)), window.mask))
        new = self.typed(type, "{} + {}", old, self.value(type, 2))
        self.store_to(window.on(self.array_for(window, type.element, 1)), new, window.mask)
        if self.chance(0.5):
            again = self.load_from(type, window.on(self.array_for(window, type.element, 1)), window.mask)
            self.output(self.typed(type, "{} * 2 - {}", old, again))

    def shift_in_place(self):
        type = self.any_type()
        window, array = self.window(type.shape, exclusive=True, private=True), self.array(type.element)
        old = self.share(self.load_from(type, window.on(array), window.mask))
        self.barrier()
        self.store_to(window.on(self.alias(array, self.pick(-8, -1, 1, 2, 8))), old, window.mask)
        self.barrier()

    def strided_stores(self):
        type = self.any_type()
        fields, mask = self.strided_accesses(type, True)
        for pointers in fields:
            if self.chance(0.3):
                self.share(self.load_from(type, pointers, mask))
        for pointers in fields:
            self.store_to(pointers, self.value(type, 1), mask)

    def atomic(self, value=None):
        value = value or self.value(self.any_type().of(self.pick("int32", "int32", "float32", "int64", "uint32")), 2)
        name = "add" if value.type.is_float else self.pick("add", "add", "max", "min", "or", "xor")
        window = self.any_window(value.type.shape)
        order = self.pick("", ', sem="relaxed"')
        operands = [window.on(self.array(value.type.element)), value] + [window.mask] * bool(window.mask)
        self.emit(f"tl.atomic_{name}({{}}, {{}}{', mask={}' * bool(window.mask)}{order})", *operands)

    def carried(self):
        return [self.share(self.value(self.any_type(), 1)) for _ in range(self.pick(1, 1, 2))]

    def update(self, variables):
        if self.chance(0.4):
            self.statement()
        for variable in variables:
            form = self.pick("{} + {}", "{} + {}", "tl.maximum({}, {})", "{1} - {0}", "{1}")
            self.emit(f"{variable} = {{}}", self.typed(variable.type, form, variable, self.value(variable.type, 2)))

    def for_block(self, block):
        """A loop over a ragged extent, in blocks."""
        trips, counter = self.pick(1, 2, 3, 3, 4, 5, 7), self.name("k")
        end = self.number(0 if self.chance(0.04) else self.ragged(trips * block, block))
        if self.chance(0.2):  # Each program has an end of its own.
            own = self.pick(f"(tl.program_id(0) + 1) * {block}", f"{self.loaded_number()} * {max(block // 16, 1)}")
            end = self.assign(node(None, f"tl.minimum({end}, {own})"), "e").text
        step, bounds = self.pick((1, f"0, tl.cdiv({end}, {block})"), (block, f"0, {end}, {block}"))
        if self.chance(0.1):
            step, bounds = 1, self.pick(f"{self.argument(trips - 1)}, -1, -1", f"tl.program_id(0) % 3, {trips}")
        tuning = self.pick(*[""] * 6, ", num_stages=3", ", loop_unroll_factor=2")
        return self.block(f"for {counter} in tl.range({bounds}{tuning}):", loop=Loop(counter, step, end, block, trips))

    def counted_loop(self):
        variables = self.carried()
        with self.for_block(self.pick(*variables[0].type.shape or [1])):
            self.update(variables)
        self.output(variables[0])

    def running_total(self):
        """A loop folds each block into a total, with the operation that reduces the block."""
        source = self.any_type()
        if not source.shape:
            return
        axis = self.random.randrange(len(source.shape))
        total = self.assign(self.value(source.shaped(source.shape[:axis] + source.shape[axis + 1 :]), 0))
        form = self.pick("{} + tl.sum({}, %d)", "tl.maximum({}, tl.max({}, %d))", "tl.minimum({}, tl.min({}, %d))")
        with self.for_block(source.shape[axis]):
            self.emit(f"{total} = {{}}", self.typed(total.type, form % axis, total, self.value(source, 1)))
        self.output(total)

    def while_loop(self):
        variables, counter = self.carried(), self.assign(node(None, "tl.program_id(0) % 2"), "k").text
        loop = Loop(counter, 1, None, 1, 4, [node(None, f"{counter} += 1")])
        with self.block(f"while {counter} < {self.number(self.pick(0, 2, 3, 4))}:", loop=loop):
            self.update(variables)
        self.output(variables[0])

    def branch(self):
        variables = self.carried()
        with self.block("if {}:", self.value(FLAG, 2)):
            self.update(variables)
        if self.chance(0.5):
            with self.block("else:"):
                self.update(variables)
        self.output(variables[0])

    def early_return(self):
        with self.block("if {}:", self.value(FLAG, 1)):
            self.emit("return")

    def walk(self):
        """Pointers that a loop or a branch moves in some irregular way, and that are used afterwards too."""
        type = self.any_type()
        window, array = self.window(type.shape), self.array(type.element)
        here, there = (self.assign(window.on(name), "q") for name in (array, self.array(type.element)))
        total = self.share(self.load_from(type, here, window.mask))
        step = self.number(self.pick(1, 2, 4, 16, 32, 48, -1, -16))
        with self.for_block(1) if self.chance(0.75) else self.block("if {}:", self.value(FLAG, 0)):
            counter = self.loop.counter if self.loop else "tl.program_id(0)"
            loaded = self.load_from(type, here, window.mask)
            self.emit(f"{total} = {{}}", self.typed(type, "{} - {}", loaded, total))
            if self.chance(0.25):
                with self.block("if {}:", self.value(FLAG, 0)):
                    self.emit(self.pick(f"{here} += {step}", f"{here} = {there}"))
            else:
                swap, uneven = f"{here}, {there} = {there} + {step}, {here}", f"{here} += {window.terms[-1]} % 4"
                self.emit(self.pick(f"{here} += {step}", f"{here} += {counter} * {step}", swap, uneven))
        self.output(self.typed(type, "{} + {}", total, self.load_from(type, here, window.mask)))

    def through_memory(self, type, step):
        """Each iteration of a new loop loads what the one before stored, and stores `step` of that."""
        window, array = self.window(type.shape, exclusive=True, private=True), self.array(type.element)
        distance = self.padded(window.extent)
        source, place = self.assign(window.on(array), "q"), self.assign(window.on(self.alias(array, distance)), "q")
        with self.for_block(1):
            self.store_to(place, step(self.share(self.load_from(type, source, window.mask))), window.mask)
            self.barrier()
            for pointers in (source, place):
                self.emit(f"{pointers} += {self.number(distance)}")

    def recurrence(self):
        type = self.any_type()
        self.through_memory(type, lambda old: self.typed(type, "{} + {}", old, self.value(type, 2)))

    def swap(self):
        type = self.any_type().of(self.pick("int32", "int64"))
        window, array = self.window(type.shape, exclusive=True), self.array(type.element)
        if window.mask:
            return
        expected = self.assign(node(type, "tl.load({}) ^ ({} & 1)", window.on(array), self.value(type, 0)))
        form = self.pick("tl.atomic_cas({0}, {1}, {2})", "tl.atomic_xchg({0}, {2})")
        self.output(self.share(node(type, form, window.on(array), expected, self.value(type, 1))))
