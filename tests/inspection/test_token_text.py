from mt3_events.inspection import token_text


def test_the_table_of_lengths():
    assert token_text.length_table([9, 30, 31, 31, 52], limit=50).splitlines() == [
        "min 9, median 31, 90% 52, 99% 52, max 52",
        "At 50 tokens: 40% padding, 1 too long",
        "Recommended target length: 128, which holds the longest with a quarter to spare",
        " 8-15  1  " + "#" * 14,
        "16-23  0",
        "24-31  3  " + "#" * 40,
        "32-39  0",
        "40-47  0",
        "48-55  1  " + "#" * 14,
    ]
