package hathora

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting"
)

func TestPartsMayComeAtOnceInAnyOrderAndTwice(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		content := y.archive(partBytes)
		links := y.create("b", len(content))
		slow, feed := io.Pipe()
		go func() {
			defer feed.Close()
			io.WriteString(feed, "stale")
			y.put(links.Parts[1], content[partBytes:])
		}()
		y.expect(y.send("", "PUT "+links.Parts[0].URL, slow), 200)
		parts := y.put(links.Parts[1], content[partBytes:]) + y.put(links.Parts[0], content[:partBytes])
		y.complete(links, parts, 200)
		y.complete(links, parts, 200)

		files := y.files()
		y.call(yardKey, "GET "+buildsPath+"/b", "", 200, `"contentHash":"`+files[0])
		if len(files) != 1 {
			t.Errorf("the data folder has %v", files)
		}
		y.call("", "PUT "+links.Parts[1].URL, "late", 422, "complete")
	})
}

func TestUploadLinkWorksOnlyAsSignedAndUntilItExpires(t *testing.T) {
	inYards(t, func(_ *testing.T, y *yard) {
		links, other := y.create("b", partBytes+1), y.create("c", 1)
		link := links.Parts[0].URL
		bare, _, _ := strings.Cut(link, "?")
		for _, wrong := range []string{
			bare, link + "0", strings.Replace(link, "/upload/1", "/upload/2", 1), strings.Replace(link, "/b/", "/c/", 1),
			strings.Replace(link, "/b/", "/none/", 1), strings.Replace(links.Complete, "/upload", "/upload/1", 1),
		} {
			y.call(yardKey, "PUT "+wrong, "x", 401, "signature")
		}
		y.call("", "POST "+strings.Replace(link, "/upload/1", "/upload", 1), "", 401, "signature")

		y.call(yardKey, "DELETE "+buildsPath+"/c", "", 200, "{}")
		y.create("c", 1)
		y.call("", "PUT "+other.Parts[0].URL, "x", 401, "signature")

		y.pass(hosting.UploadTime - time.Second)
		part := y.put(links.Parts[0], "x")
		y.pass(time.Second)
		y.call("", "PUT "+link, "x", 401, "expired")
		y.complete(links, part, 401, "expired")
	})
}

func TestPartsAreBoundedByTheDeclaredSize(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		last := "PUT " + y.create("b", partBytes+3).Parts[1].URL
		y.call("", last, "four", 413, "3 bytes")
		y.expect(y.send("", last, io.MultiReader(strings.NewReader("four, in chunks"))), 413, "3 bytes")
		if files := y.files(); len(files) > 0 {
			t.Errorf("the data folder has %v", files)
		}
		for _, size := range []string{"0", "-1", "1e12"} {
			y.call(yardKey, "POST "+buildsPath, `{"buildSizeInBytes":`+size+`}`, 422, "buildSizeInBytes")
		}
	})
}

func TestCompletingChecksTheListAgainstTheParts(t *testing.T) {
	inYards(t, func(_ *testing.T, y *yard) {
		content := y.archive(10)
		links := y.create("b", len(content))
		y.complete(links, "<Part><PartNumber>1</PartNumber><ETag>x</ETag></Part>", 422, "Part 1", "not been uploaded")
		junk := y.put(links.Parts[0], "no archive")
		y.complete(links, junk, 422, "body")
		part := y.put(links.Parts[0], content)
		y.complete(links, junk, 422, "Part 1", "ETag")
		for _, wrong := range []string{"", part + part, strings.Replace(part, ">1<", ">2<", 1)} {
			y.complete(links, wrong, 422, "PartNumber")
		}
		y.call("", "POST "+links.Complete, "{}", 422, "XML")
		y.call(yardKey, "POST "+buildsPath+"/b/run", "", 422, "no upload yet")
		y.complete(links, strings.ReplaceAll(part, `"`, "&quot;"), 200)
	})
}

func TestAbandonedPartsArePrunedAndAnArchiveStaysUntilDeleted(t *testing.T) {
	inYards(t, func(t *testing.T, y *yard) {
		y.upload("whole")
		kept := y.files()
		y.put(y.create("abandoned", 1).Parts[0], "x")
		_, err := y.Builds.NamedDir("live", "unrecorded").PutPart(2, 1, strings.NewReader("x"))
		y.must(err)
		y.must(y.Hosting.PruneBuilds(t.Context()))
		if files := y.files(); len(files) != 3 {
			t.Fatalf("an early pruning left %v", files)
		}

		y.pass(hosting.UploadTime)
		y.must(filepath.WalkDir(y.dir, func(path string, _ fs.DirEntry, _ error) error {
			return os.Chtimes(path, time.Time{}, time.Now().Add(-hosting.UploadTime))
		}))
		y.must(y.Hosting.PruneBuilds(t.Context()))
		if files := y.files(); !slices.Equal(files, kept) {
			t.Errorf("pruning left %v, want %v", files, kept)
		}
		y.call(yardKey, "DELETE "+buildsPath+"/whole", "", 200)
		if files := y.files(); len(files) > 0 {
			t.Errorf("deleting left %v", files)
		}
	})
}
