"""Splits the tables as they were before a step, then runs the step on the training side."""

import ast
from contextlib import suppress

from leaklint.checks.leak import Leak
from leaklint.rewrites.plans.division import first_cut
from leaklint.rewrites.plans.slices import downstream
from leaklint.rewrites.rewrite import Inapplicable, Rewrite, Unproven, Unsafe, require
from leaklint.rewrites.sink.chain import Chain, Link, is_display
from leaklint.rewrites.sink.replay import replayed, side_name, wrappers
from leaklint.rewrites.syntax.editor import Editor
from leaklint.rewrites.syntax.lines import Lines
from leaklint.rewrites.syntax.nodes import argument, method_name, names_in, reads_in, receiver
from leaklint.rewrites.syntax.program import Program
from leaklint.rewrites.tables.facts import alignments_at, order, order_of
from leaklint.rewrites.tables.holdout import holdout, strata
from leaklint.rewrites.tables.peers import peers_by_split
from leaklint.rewrites.tables.safety import make_divisible, require_safe
from leaklint.rewrites.tables.samplers import other_readers, prepare_sampler
from leaklint.rewrites.tables.sizes import later_code
from leaklint.rewrites.tables.steps import maker_above
from leaklint.rewrites.tables.strata import strata_before_sampler
from leaklint.rewrites.traits import having

_MOST_SPLITS = 4  # below which the same steps are written again


def move_neatly(program: Program, leak: Leak) -> Rewrite:
    """Only where nothing but the steps themselves changes."""
    try:
        return _move_neatly(Editor(program), _chain(program, leak))
    except Unsafe:
        raise
    except Unproven:  # the reason why it cannot be fitted in place says more
        raise Inapplicable from None


def _move_neatly(editor: Editor, chain: Chain) -> Rewrite:
    program = editor.program
    is_plain = not any(link.kind == "show" or wrappers(editor, link) for link in chain.links)
    moved = {link.statement for link in chain.links}
    empties = any(moved.issuperset(program.cell(statement).tree.body) for statement in moved)
    is_needed = any(link.kind == "sample" for link in chain.links)  # no other rewrite gets past a sampler
    if not is_needed and (not is_plain or empties or chain.strangers()):
        raise Inapplicable("fitting in place reads better")
    return _move(editor, chain)


def move_below(program: Program, leak: Leak) -> Rewrite:
    """Below each split, if several divide the step's result."""
    chain = _chain(program, leak)
    return _move(Editor(program), chain, *_further_chains(program, chain))


def _further_chains(program: Program, chain: Chain) -> list[Chain]:
    first, splits = chain.links[0].statement, program.analysis.workflow.splits
    below = {each.site.node for each in downstream(program.graph, chain.split.call)}
    reached = {each.site.node for each in downstream(program.graph, first)} - below
    calls = dict.fromkeys(
        each.site.node for each in splits if each.kind == "holdout" and each.site.node in reached
    )
    require(len(calls) < _MOST_SPLITS, "the rows are split in several ways")
    return [Chain(program, first, holdout(program, call), []) for call in calls]


def repeat_below(program: Program, leak: Leak) -> Rewrite:
    """Leaves the resampled tables to their other readers, and resamples the training side anew."""
    editor, chain = Editor(program), _chain(program, leak)
    needed = [link for link in chain.links if link.kind != "show"]
    require(not any(link.learners for link in needed), "a step would be fitted twice")
    is_kept = all(program.variables.same_at(lane.raw, chain.split.call) for lane in chain.lanes if lane.part)
    require(is_kept, "the original rows are gone")
    _require_same_inputs(editor, chain, needed, set())
    # Folds of the resampled rows stay as they are, and are then a finding with a rewrite of its own.
    folds = [each.fit.site.node for each in leak.evaluations if each.fit and each.over_folds]
    for link in needed:
        if link.kind == "sample":
            other_readers(program, link.value, [chain.split.call, *folds])
    _split_raw(editor, chain)
    lines = [
        Lines(program, link.statement).dedented(line) for link in needed for line in replayed(editor, link)
    ]
    editor.insert_after(chain.split.statement, "\n".join(lines))
    _prepare_samplers(editor, chain)
    return editor.finish()


def _chain(program: Program, leak: Leak) -> Chain:
    """It starts further up where the step needs the result of another one beside it."""
    cut = first_cut(leak)
    require(cut.side == 0, "the second side is trained on")
    # The analysis takes a seeded split that is made again for the first, which may stand above the step.
    again = (each for each in program.analysis.workflow.splits if each.first is cut.split)
    fed = (each for each in again if each.site.node in later_code(program, leak.site.node))
    split = holdout(program, next(fed, cut.split).site.node)
    sites = [leak.site, *leak.site.callers()] if leak.code == "LL201" else [leak.site]
    steps = (site.statement for site in sites if site.node in program)
    own = next((each for each in steps if program.function(each) is program.function(split.call)), None)
    if own is None:
        raise Inapplicable("the split is in another function")
    crossing = [peer.site for peer in program.view(peers_by_split).get(cut.split.site.node, [])]
    is_first = split.call is cut.split.site.node
    peers = [site.statement for site in crossing if is_first or split.call in later_code(program, site.node)]
    for first in dict.fromkeys([own, *(peer for peer in peers[:1] if peer in program)]):
        with suppress(Unproven):
            chain = Chain(program, first, split, peers)
            if any(link.statement is own for link in chain.links):
                return chain
    raise Inapplicable("more than row-by-row work lies between the step and the split")


def _move(editor: Editor, *chains: Chain) -> Rewrite:
    program, links = editor.program, {link.value: link for chain in chains for link in chain.links}
    splits = {chain.split.statement for chain in chains}
    moved = {link.statement for link in links.values()} - splits
    require_safe(editor, [found for link in links.values() for found in link.learners])
    waiting = set(moved)
    for chain in chains:
        _require_same_inputs(editor, chain, chain.links, moved)
        _split_raw(editor, chain)
        code: list[str] = []
        for link in chain.links:
            if link.kind != "show" or link.statement in waiting:
                new = [Lines(program, link.statement).dedented(line) for line in replayed(editor, link)]
                code += _taken(editor, chain, link, new) if link.statement in waiting else new
                waiting.discard(link.statement)
        _insert_below(editor, chain.split.statement, code)
        editor.expect(
            not _reports_otherwise(editor, chain), "What is shown of the result is now of the training rows"
        )
    outside = (
        (read, chain)
        for chain in chains
        for read in chain.strangers()
        if program.statement(read) not in moved | splits
    )
    strangers = [read for read, chain in outside if len(chains) > 1 or not _redirect(editor, chain, read)]
    require(not strangers, f"other code reads `{strangers and strangers[0].id}`")
    reads = (
        read
        for name in chains[0].steps
        for read in program.variables.variable(name, chains[0].split.call).reads
    )
    is_used = len(chains) > 1 and any(program.statement(read) not in moved for read in reads)
    editor.expect(not is_used, "Each split refits the step, and later code gets that of the last")
    gone = {name.id for chain in chains for name in chain.tables if isinstance(name, ast.Name)}
    require(not any(map(program.may_be_read_unseen, gone)), "code elsewhere may read the step's result")
    _prepare_samplers(editor, chains[0])
    return editor.finish()


def _insert_below(editor: Editor, split: ast.stmt, code: list[str]) -> None:
    following = Lines(editor.program, split)
    is_followed = following.cell.source[following.end + 1 :].split("\n", 1)[0].strip()
    is_paragraph = code[0].startswith("#")
    editor.insert_after(
        split, "\n".join([""] * is_paragraph + code + [""] * (is_paragraph and bool(is_followed)))
    )


def _prepare_samplers(editor: Editor, chain: Chain) -> None:
    for link in chain.links:
        if link.kind == "sample":
            prepare_sampler(editor, link.value)


def _reports_otherwise(editor: Editor, chain: Chain) -> bool:
    """Without a sampler the rows are as before, and so must be what is shown of them, and their index."""
    if any(link.kind == "sample" for link in chain.links):
        return False
    is_shown = any(link.kind == "show" and link.reads for link in chain.links)
    frames = (call for link in chain.links for call in wrappers(editor, link))
    is_renumbered = any(argument(call, 1, "index") is None for call in frames)
    uses = {getattr(chain.program.parent(read), "attr", "") for read in chain.side_reads()}
    return is_shown or (is_renumbered and not uses.isdisjoint({"index", "loc"}))


def _taken(editor: Editor, chain: Chain, link: Link, new: list[str]) -> list[str]:
    """Removes a link, and gives its new lines with its comments and the line that makes its step."""
    program, code = editor.program, []
    if made := _maker(program, chain, link):
        above = Lines(program, made)
        code += [*above.comments_above, above.dedented(program.text(made)) + above.trailer]
        editor.remove(made)
    lines = Lines(program, link.statement)
    lost = [comment for comment in lines.comments_inside if not any(comment in line for line in new)]
    first = -2 if link.kind == "both" else -1
    new[first] += lines.trailer.lstrip(";")
    editor.remove(link.statement)
    return [*code, *lines.comments_above, *lost, *new]


def _maker(program: Program, chain: Chain, link: Link) -> ast.stmt | None:
    """The line that makes a link's step goes along within one cell."""
    above, call = maker_above(program, link.statement), chain.split.call
    if (
        above is None
        or program.cell(above) is not program.cell(call)
        or not isinstance(above.targets[0], ast.Name)
    ):
        return None
    own = {other.statement for other in chain.links}
    readers = program.variables.readers(above.targets[0])
    is_alone = all(program.statement(read) in own or program.dominates(call, read) for read in readers)
    is_movable = (
        above not in own
        and program.block(above) is program.block(call)
        and program.variables.same_at(above.value, call)
    )
    return above if is_alone and is_movable else None


def _require_same_inputs(editor: Editor, chain: Chain, links: list[Link], moved: set[ast.stmt]) -> None:
    """What the links read besides each other must be the same below the split."""
    program, variables = chain.program, chain.program.variables
    split = chain.split.statement
    sides = {name.id for part in chain.split.parts for name in (part.train, part.test)}
    require(len(sides) == 2 * len(chain.split.parts), "two sides share a name")
    for lane in chain.lanes:
        for read in reads_in(lane.raw):
            then, now = order(program, read), order_of(alignments_at(program, read.id, split))
            is_replaced = not chain.tables.keys().isdisjoint(variables.definitions_at(read.id, split))
            require(not now or then == now or is_replaced, f"the rows of `{read.id}` change on the way")
    for link in links:
        if link.statement is split:
            continue
        passed = [statement for statement in chain.on_the_way(link.statement) if statement not in moved]
        names = [name for statement in passed for name in names_in(statement)]
        written = {n.id for n in names if not isinstance(n.ctx, ast.Load) or variables.is_changed(n)}
        written -= {name.id for name in names if isinstance(name.ctx, ast.Load) and program.qualified(name)}
        touched = [name for name in names if variables.is_changed(name)]
        changed = {_viewed(program, one) for name in touched for one in (name, *variables.members(name))}
        require(
            changed.isdisjoint(_viewed(program, read) for read in link.reads), "an alias changes an input"
        )
        calls = [node for statement in passed for node in ast.walk(statement) if program.calls.function(node)]
        for name in names_in(link.statement):
            if name in chain.tables or chain.tables.keys() & set(variables.definitions(name)):
                continue
            is_table = any(program.within(name, read) for read in link.reads)
            require(name.id not in written and (is_table or name.id not in sides), "an input changes")
            is_handed = any(read.id == name.id for call in calls for read in reads_in(call))
            variable = variables.variable(name.id, name)
            is_shared = any(variables.runs_later(read, variable) for read in variable.reads)
            require(
                program.qualified(name) or not (is_handed or (calls and is_shared)), "a function may use it"
            )
    steps = [receiver(each.call) for link in links for each in link.learners if each.kind == "step"]
    for lane in chain.lanes:
        if lane.latest or any(lane in link.writes for link in links):
            make_divisible(editor, lane.raw, steps)


def _viewed(program: Program, table: ast.expr) -> object:
    """What owns the memory that an expression may be a view of."""
    while True:
        match table:
            case ast.Name() if value := program.variables.assigned(program.variables.definition(table)):
                table = value
            case ast.Name():
                return program.variables.variable(table.id, table)
            case (
                ast.Attribute(value=inner, attr="values")
                | ast.Call(func=ast.Attribute(value=inner, attr="to_numpy" | "reshape"))
                | ast.Subscript(value=inner, slice=ast.Tuple() | ast.Slice())
            ):
                table = inner
            case _:
                return table


def _split_raw(editor: Editor, chain: Chain) -> None:
    program, call = editor.program, chain.split.call
    raw: dict[ast.AST, str] = {
        lane.part.whole: program.text(lane.raw) for lane in chain.lanes if lane.part and lane.latest
    }
    labels = {link.writes[1]: link.value for link in chain.links if link.kind == "sample"}
    for read in (read for keyword in call.keywords for read in reads_in(keyword.value)):
        if lane := chain.lane_of(read):
            require(read is strata(call) and lane in labels, "the split's settings depend on the step")
            raw[read] = strata_before_sampler(editor, labels[lane], lane.raw, program.text(lane.raw))
        require(not chain.figures & set(program.variables.definitions(read)), "it needs the statistic")
    editor.replace_arguments(call, raw)


def _redirect(editor: Editor, chain: Chain, read: ast.Name) -> bool:
    """Below the split, what printed the resampled rows now prints the training side."""
    program, statement = editor.program, editor.program.statement(read)
    if not any(link.kind == "sample" for link in chain.links) or not program.dominates(
        chain.split.call, read
    ):
        return False
    try:
        lane = chain.lane_of(read)
    except Unproven:
        return False
    if lane is None or lane.part is None:
        return False
    outer = program.parent(read)
    is_layout = isinstance(outer, ast.Attribute) and (
        outer.attr == "columns" or ast.unparse(program.parent(outer) or outer).endswith(".shape[1]")
    )
    is_shown = isinstance(statement, ast.Expr) and is_display(program, statement)
    is_shown &= not any(method_name(each) in having("join-columns") for each in program.ancestors(read))
    is_live = program.variables.definition_at(side_name(lane), read) is lane.part.train
    if is_live and (is_layout or is_shown):
        editor.replace(read, side_name(lane))
    return is_live and (is_layout or is_shown)
