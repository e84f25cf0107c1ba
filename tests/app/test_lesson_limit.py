import pytest

from casesculpt import InputError
from casesculpt.teaching.lessons import Lesson, Moment
from casesculpt_app.web.writing import write_lesson


def test_a_lesson_of_too_many_pages_is_refused_before_any_is_staged(tmp_path):
    with pytest.raises(InputError, match="101 pages; the limit for a web page is 100"):
        write_lesson(Lesson(moments=(Moment(data="no such set"),) * 101), tmp_path / "a.html")
    assert not list(tmp_path.iterdir())
