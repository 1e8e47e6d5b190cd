import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.notes.groupings import Grouping, get_grouping, program_map
from mt3_events.notes.note_tables import read_note_table
from tests.support.tokens import CODEC, notes, spans


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def saved(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    path = tmp_path_factory.mktemp("table") / "a.csv"
    return saved


@pytest.mark.parametrize(
    "text",
    [
        "onset,offset,pitch\n0.5,1,69\n2,2.25,57\n",
        "\ufeffPitch; Onset ;OFFSET;;\r\n;;;;\r\n69;0,5;1;;\r\n\r\n57;2;2,25;;",
        'sep=,\n"start","duration","Hz","x"\n0.5,0.5,441,"a,\nb"\n2,.25,219,\n',
        "# onset offset pitch\n0.5\t\t1\t\t69\n2  2.25 57 # soft\n",
        "OnsetTime\tOffsetTime\tMidiPitch\n0.5\t1\t69\n2\t2.25\t57\n".encode("utf-16"),
    ],
)
def test_forms_of_one_table(saved, text):
    assert spans(read_note_table(saved(text))) == [(0.5, 1, 69), (2, 2.25, 57)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,pitch\n1,60", "line 1: no column is named onset"),
        ("onset,offset,pitch\n\n1,x,60", "line 3: offset is 'x'"),
        ("onset,offset,pitch\n1,5,2,5,60", "line 2: it has 5 cells"),
        ("0.6,143.7,0.3", "line 1: .* a header, such as"),
        ("0,1,60.2\n1,440,999", "line 2: .* a header, such as"),
        ("0,1e9,60", r"end\[0\] is 1000000000"),
        ("0,1,nan", "line 1"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(me.InputError, match=f"a.csv: {message}"):
        read_note_table(saved(text))


CELLS = ["onset", "offset", "pitch", "hz", "program", "1", "60", "-1", "inf", "1e999", "nan", ""]
ANY_TEXT = st.lists(st.sampled_from([*CELLS, *',,,;\t \n\n"#\0'])).map("".join) | st.binary()
PITCH_CELLS = {"0": 0, "60": 60, "60.4": 60, "127": 127}
NOT_PITCHES = ["-1", "128", "0.3", "inf", "1e999", "nan", "C4"]


@given(st.lists(st.sampled_from([*PITCH_CELLS, *NOT_PITCHES])), st.sampled_from(",;\t "))
@example(list(PITCH_CELLS), ",")
def test_a_table_is_read_whole_or_refused_at_its_first_bad_line(saved, cells, delimiter):
    lines = [["onset", "offset", "pitch"]]
    lines += [[str(second), str(second + 1), cell] for second, cell in enumerate(cells)]
    path = saved("\n".join(delimiter.join(line) for line in lines))
    bad_lines = [line for line, cell in enumerate(cells, start=2) if cell in NOT_PITCHES]
    if bad_lines:
        with pytest.raises(me.InputError, match=f"a.csv: line {bad_lines[0]}: "):
            read_note_table(path)
    else:
        assert read_note_table(path).pitch.tolist() == [PITCH_CELLS[cell] for cell in cells]


@pytest.mark.parametrize(
    ("read", "valid_line", "result_type"),
    [(read_note_table, "0,1,60", me.Notes), (get_grouping, "5,40", Grouping)],
)
def test_any_text_is_read_or_refused_by_name(saved, read, valid_line, result_type):
    results = []
    refusals = []

    @given(ANY_TEXT)
    @example(valid_line)
    @example("nonsense")
    def attempt(text):
        try:
            results.append(read(saved(text)))
        except me.InputError as error:
            refusals.append(str(error))

    attempt()
    assert {type(result) for result in results} == {result_type}
    assert refusals
    assert [refusal for refusal in refusals if "a.csv" not in refusal] == []


def test_groupings(saved):
    assert len(set(program_map("slakh")[:96]) - {38, 39, 62, 63}) == 34
    piece = notes((0, 1, 60, 127, 5), (0, 1, 62, 127, 6))
    for grouping in saved("Program;Group\n5;40\n"), {5: 40}:
        decoded = me.decode(me.encode(piece, CODEC, grouping=grouping), CODEC)
        assert decoded.program.tolist() == [40, 6]
    with pytest.raises(me.InputError, match="line 2: program 5 is in two groups"):
        program_map(saved("5,1\n5,2"))
