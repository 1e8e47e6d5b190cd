import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import mt3_events as me
from mt3_events.base import remarks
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
        "# onset offset velocity pitch\n5.0e-01 1.0e+00 90 69\n2 2.25 90 57\n",
        "# Take 3\n# Columns: pitch, onset, duration\n69\t0.5\t0.5\n57\t2\t0.25\n",
        "# Pitch Onset (s) Offset (s)\n69,0.5,1\n# second bar\n57,2,2.25\n",
        "# pitch and onset were checked by ear\n0,5 1 69\n2 2,25 57\n",
        "#,pitch,onset,offset\n1,69,0.5,1\n2,57,2,2.25\n",
        "note,onset,offset,frequency\n1,0.5,1,440\n2,2,2.25,220\n",
        "note,onset,offset,frequency\nA4,0.5,1,455\nA3,2,2.25,\n",
        "Note #,onset,offset,pitch,text\n1,0.5,1,69,a; b\n2,2,2.25,57,\n",
        "0,1,2\n0.5,1,69\n2,2.25,57\n",
        ",0,1,2\n0,0.5,1,69\n1,2,2.25,57\n",
        "\t0.5\t1\t69\n\t2\t2.25\t57\n",
        "onset\toffset\tvelocity\tpitch\n0.5\t1\t\t69\n2\t2.25\t90\t57\n",
        "Note onset and offset, take 1\n\nOnset (s);Offset (s);Pitch\n0,5;1;69\n2;2,25;57\n",
        "Start [ms],Duration (ms),Pitch (Hz)\n500,500,440\n2000,250,220\n",
        "start_time_s,end_time_s,pitch_midi,velocity,pitch_bend\n.5,1,69,80,1,1,0\n2,2.25,57,80\n",
        "Étude\nonset;offset;pitch;doigté\n0,5;1;69;médius\n2;2,25;57;\n".encode("cp1252"),
        "onset,offset,pitch\n0.5,1,69\n\ufeffonset,offset,pitch\r2,2.25,57",
        "onset offset pitch\n0.5,1,69\n2,2.25,57\n",
        "0.5 1 A4\n2 2.25 G##3 # soft\n",
        "note name,onset,offset\nB♭♭4,0.5,1\na3,2,2.25\n",
    ],
)
def test_forms_of_one_table(saved, text):
    assert spans(read_note_table(saved(text))) == [(0.5, 1, 69), (2, 2.25, 57)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onset,offset,pitch\n\n1,x,60", "line 3: offset is 'x'"),
        ("onset,offset,pitch\n1,5,2,5,60", "line 2: it has 5 cells"),
        ("0.6,143.7,0.3", "line 1: .* a header, such as"),
        ("0,1,60\n1,440,999", "line 2: .* a header, such as"),
        ("0,1e9,60", "line 1: .* past the length limit"),
        ("0.5 1.0 82.41", "line 1: 82.41 .* hertz .*--columns"),
        ("0.5 60 100\n1 62 90", "line 1: .* offsets look like pitches.*--columns"),
        ("0.5 36\n1 38", "line 1: .* too few cells.*--columns"),
        ("0\t1\t60\t90\n1\t\t62\t90", "line 2: it has no offset"),
        ("0\t1\t\t90", "line 1: pitch is ''"),
        ("0 1 60 90\n1 2 90", "line 2: it has 3 cells"),
        ("# onset, offset, velocity and pitch\n0 1 90 60", "line 2: a comment names .*--columns"),
        ("onset,offset,pitch,hz\n0,1,60,440", "line 1: pitch and the frequency .*--columns"),
        ("note,onset,offset\n1,0,1\n2,1,2", "line 1: note counts 1, 2"),
        ("onset (beats),offset (beats),pitch\n0,1,60", "line 1: no column is named onset"),
        ("onset,release,pitch\n0,1,60", "line 2: it has no offset"),
        ("onset,offset,pitch,vel\n0,1,60,80\n1,2,60,0.5", "line 3: velocity is 0.5"),
        ("onset,offset,pitch,is_drum\n0,1,60,maybe", "line 2: is_drum is 'maybe'"),
        ("onset,offset,pitch\n0,1,Ré4".encode("cp1252"), "line 2: it is not UTF-8"),
        ("0,1,nan", "line 1"),
        ("#DIV/0!\t1\t60\n1\t2\t62", "line 1: onset is '#DIV/0!'"),
        ("0 1 60 90\n1 2 62 #N/A", "line 2: velocity is '#N/A'"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(me.InputError, match=f"a.csv: {message}"):
        read_note_table(saved(text))


def read_with_warnings(path, columns=None, **options):
    with remarks.collecting() as said:
        piece = read_note_table(path, columns, **options)
    return piece, [text for _, text in said.warnings]


@pytest.mark.parametrize(
    "text",
    [
        "onset,offset,pitch,vel,instrument,is_drum\n0,1,60,64,40,False\n1,1.01,36,127,0,True",
        "onset,offset,pitch,velocity,program,is_drum\n0,1,60,0.504,40,0.0\n1,,36,1,0,1.0",
        "onset,offset,pitch,velocity,instrument\n0,1,60,64,40\n1,,36,127,Drums",
    ],
)
def test_velocities_programs_and_drums(saved, text):
    piece, warnings = read_with_warnings(saved(text))
    assert piece.to_array()[:, :6].tolist() == [[0, 1, 60, 64, 40, 0], [1, 1.01, 36, 127, 0, 1]]
    assert warnings == []


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("onset,hand,offset,pitch,bar\n0,L,1,60,1\n1,R,2,62,1", "not used: hand, bar"),
        ("0,1,60,90,7,\n1,2,62,90,7,", "not used: number 5"),
        ("onset,offset,pitch\n0,1,60.2\n1,2,61.9", "If they are hertz"),
        ("onset,offset,pitch,velocity\n0,1,60,1\n1,2,62,1", "1 is the loudest"),
        ("onset,pitch\n0,60\n1,62", "If they are drums"),
    ],
)
def test_a_doubt_is_named_once(saved, text, warning):
    piece, (said,) = read_with_warnings(saved(text))
    assert piece.pitch.tolist() == [60, 62]
    assert warning in said


def test_an_empty_table_is_named(saved):
    assert read_with_warnings(saved("")) == (me.Notes([], [], []), ["it holds no notes"])


def test_drums_need_no_offsets(saved):
    piece, warnings = read_with_warnings(saved("onset,pitch\n0,36\n1,38"), all_drums=True)
    assert (spans(piece), warnings) == ([(0, 0.01, 36), (1, 1.01, 38)], [])


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("0.5 1.0 82.41", "onset,offset,frequency"),
        ("0.5,82.41,0.5", "Onset (s), Hz, dur"),
        ("low E\t40\t500\t1000", "- pitch start_ms end_ms"),
        ("Take one\nTIME,VALUE,DURATION,LABEL\n0.5,82.41,0.5,x", "onset frequency duration _"),
        ("A title\n0.5;1;40", "onset,offset,pitch"),
        (",0,1,2\n0,40,0.5,1", "pitch,onset,offset"),
        ("onset,offset,pitch,instrument\n0.5,1,40,999", "onset,offset,pitch,_"),
    ],
)
def test_the_option_names_the_columns(saved, text, columns):
    piece, warnings = read_with_warnings(saved(text), columns)
    assert (spans(piece), warnings) == ([(0.5, 1, 40)], [])


def test_the_option_overrules_a_header_and_says_so(saved):
    path = saved("onset,offset,pitch\n0.5,1,110")
    piece, (warning,) = read_with_warnings(path, "onset,offset,frequency")
    assert piece.pitch.tolist() == [45]
    assert "its header says otherwise" in warning


@pytest.mark.parametrize(
    ("columns", "message"),
    [("onset,pich", "holds 'pich'"), ("onset,start,pitch", "twice"), ("onset,end", "no pitch")],
)
def test_an_option_that_names_no_notes(saved, columns, message):
    with pytest.raises(me.InputError, match=message):
        read_note_table(saved("0,1,60"), columns)


CELLS = ["onset", "offset", "pitch", "hz", "program", "1", "60", "-1", "inf", "1e999", "nan", ""]
ANY_TEXT = st.lists(st.sampled_from([*CELLS, *',,,;\t \n\n"#\0'])).map("".join) | st.binary()
PITCH_CELLS = {"0": 0, "60": 60, "60.4": 60, "127": 127, "C#4": 61}
NOT_PITCHES = ["-1", "128", "0.3", "inf", "1e999", "nan", "H"]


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
