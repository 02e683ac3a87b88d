package dataset

import (
	"fmt"
	"strings"
	"testing"
)

func TestObjectsOfVOCAndLabelMe(t *testing.T) {
	with := func(object, more string) string { return strings.Replace(object, "</object>", more+"</object>", 1) }
	named := func(name string) string { return strings.Replace(labelMeCat, "cat", name, 1) }
	box := func(x0, y0, x1, y1 string) string {
		return fmt.Sprintf("<object><name>cat</name><bndbox><xmin>%s</xmin><ymin>%s</ymin><xmax>%s</xmax><ymax>%s</ymax></bndbox></object>", x0, y0, x1, y1)
	}
	for body, want := range map[string][]string{
		"":                                {""},
		box("40", "35", "11", "21"):       {cat},
		box("11,5", " 21.0 ", "40", "35"): {" cat{10.5 20 29.5 15}"},
		box("0", "0", "100", "60"):        {" cat{0 0 100 60}"},
		box("5", "5", "5", "5"):           {" cat{0 0 0 0}+ignore", "no area"},
		with(vocCat, "<difficult>1</difficult><truncated>0</truncated>"):                             {cat + "+ignore"},
		with(vocCat, "<part><name>ear</name><bndbox><xmin>1</xmin></bndbox></part>"):                 {cat},
		vocCat + "<size><width>0</width><height>n/a</height></size>":                                 {cat},
		vocCat + "<size><width>640</width><height>480</height></size>":                               {cat, "is 100 x 60, not 640 x 480"},
		with(labelMeCat, "<deleted>1</deleted>"):                                                     {""},
		with(labelMeCat, "<deleted>0</deleted><occluded>yes</occluded>"):                             {cat + "+truncated"},
		named("\ncat Crop occluded\n"):                                                               {cat + "+truncated"},
		named("part"):                                                                                {" part{10 20 30 15}"},
		named(""):                                                                                    {" unnamed{10 20 30 15}+ignore", "a.xml:2: an object has no name"},
		"<object><name>cat</name><polygon/></object>":                                                {"", "no box and no points"},
		strings.NewReplacer("<bndbox>", "<segm><box>", "</bndbox>", "</box></segm>").Replace(vocCat): {" cat{11 21 29 14}"},
	} {
		wantSet(t, files{"a.jpg": picture, "a.xml": annotation(body)}.open(t, Options{}), "a.jpg"+want[0], want[1:]...)
	}
}

func TestABadOrMissingFileCostsOnlyItsPicture(t *testing.T) {
	d := files{
		"a.jpg": picture, "a.xml": voc("a.jpg"),
		"b.jpg": picture, "b.xml": strings.Replace(voc("b.jpg"), "11", "NaN", 1),
		"c.jpg": picture, "c.xml": "",
		"d.jpg": "<html>", "d.xml": voc("d.jpg"),
		"e.jpg": picture,
	}.open(t, Options{})
	wantSet(t, d, "a.jpg"+cat+"; b.jpg unlabelled; c.jpg; d.jpg unreadable"+cat+"; e.jpg unlabelled",
		`b.xml:2: xmin: "NaN" is not a finite number`, "c.xml: the file is empty (picture taken for background)", "d.jpg: not a JPEG", "e.jpg has no labels")
	if _, err := d.Items[3].Load(); err == nil || !d.Problems[0].Unreadable || d.Problems[1].Unreadable {
		t.Errorf("loading d.jpg gave %v, with %+v", err, d.Problems)
	}
	wantError(t, files{"a.jpg": picture, "a.xml": voc("a.jpg")[:60]}.write(t), Options{}, "a.xml:2: the XML is cut short")
}

func TestImglab(t *testing.T) {
	d := files{"a.jpg": picture, "b.jpg": picture, "training.xml": `<?xml-stylesheet href='a.xsl'?><dataset><images>
		<image file='a.jpg'><box top='20' left='10' width='30' height='15'><part name='0' x='1' y='2'/></box>
		<box top='1' left='2' width='3' height='4' ignore='1'/></image><image file='b.jpg'/></images></dataset>`}.open(t, Options{Split: "train"})
	wantSet(t, d, "a.jpg object{10 20 30 15} object{2 1 3 4}+ignore; b.jpg")
	wantError(t, files{"l.xml": strings.Replace(imglabCat, `top="20"`, "", 1)}.write(t), Options{}, "l.xml:1: <box> has no top")
}

func TestTheFrameOfATurnedPicture(t *testing.T) {
	const quarterTurn = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	for _, c := range []struct {
		declared [2]int
		frame    Frame
		width    int
		problems []string
	}{
		{[2]int{0, 0}, "", 60, nil},
		{[2]int{60, 100}, "", 60, nil},
		{[2]int{100, 60}, "", 100, []string{"EXIF rotation not applied"}},
		{[2]int{100, 60}, FrameUpright, 60, []string{"own size used"}},
		{[2]int{0, 0}, FrameStored, 100, nil},
	} {
		size := fmt.Sprintf("<size><width>%d</width><height>%d</height></size>", c.declared[0], c.declared[1])
		d := files{"a.jpg": picture[:2] + quarterTurn + picture[2:], "a.xml": annotation(size + vocCat)}.open(t, Options{Frame: c.frame})
		wantSet(t, d, "a.jpg"+cat, c.problems...)
		it := d.Items[0]
		if m, err := it.Load(); err != nil || it.Width != c.width || m.Width != it.Width || m.Height != it.Height {
			t.Errorf("%+v: the item is %d x %d (%v)", c, it.Width, it.Height, err)
		}
	}
}
