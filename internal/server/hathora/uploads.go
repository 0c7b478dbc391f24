package hathora

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/builds"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// A build is uploaded as to S3, to links that take no token.
const (
	uploadPath = buildPath + "/upload"
	partPath   = uploadPath + "/{part}"
	partBytes  = 16 << 20
)

// Uploads lists the routes whose bodies the server must hold.
func Uploads() []httpio.Upload { return []httpio.Upload{{Method: "PUT", Path: partPath}} }

type uploadLinks struct {
	Parts     []partLink `json:"uploadParts"`
	ChunkSize int64      `json:"maxChunkSize"`
	Complete  string     `json:"completeUploadPostRequestUrl"`
}

type partLink struct {
	Number int    `json:"partNumber"`
	URL    string `json:"putRequestUrl"`
}

func partsOf(b *hosting.NamedBuild) int { return int((b.Size + partBytes - 1) / partBytes) }

// signatureOf signs the link of a part, or with "" the one that completes the upload.
func signatureOf(b *hosting.NamedBuild, part string) string {
	mac := hmac.New(sha256.New, []byte(b.Secret))
	mac.Write([]byte(part))
	return hex.EncodeToString(mac.Sum(nil))
}

func linksOf(b *hosting.NamedBuild, base string) uploadLinks {
	upload := base + strings.Replace(uploadPath, "{buildId}", b.ID, 1)
	links := uploadLinks{ChunkSize: partBytes, Complete: upload + "?signature=" + signatureOf(b, "")}
	for number := 1; number <= partsOf(b); number++ {
		part := strconv.Itoa(number)
		links.Parts = append(links.Parts, partLink{number, upload + "/" + part + "?signature=" + signatureOf(b, part)})
	}
	return links
}

// signedBuild returns the build of a link that is in force. Any other tells nothing of which builds exist.
func (a *API) signedBuild(r *request) (*hosting.NamedBuild, error) {
	b, err := r.hosting().NamedBuild(r.context(), a.config.Env, r.id)
	switch {
	case err != nil && !errors.Is(err, api.ErrNotFound):
		return nil, err
	case err != nil || !hmac.Equal([]byte(r.query.Get("signature")), []byte(signatureOf(&b, r.part))):
		return nil, api.ErrUnauthorized.Errorf("signature: this is not a link that createBuild gave, or its build was deleted")
	case b.Expired:
		return nil, api.ErrUnauthorized.Errorf("this link expired %.0f hours after createBuild; create another build", hosting.UploadTime.Hours())
	}
	return &b, nil
}

func (a *API) putPart(r *request) (any, error) {
	b, err := a.signedBuild(r)
	if err != nil {
		return nil, err
	}
	number, _ := strconv.Atoi(r.part) // it is signed
	most := min(partBytes, b.Size-int64(number-1)*partBytes)
	if b.Archive != "" {
		return nil, api.ErrInvalidRequest.Errorf("the upload of build %s is complete, and takes no more parts", b.ID)
	} else if httpio.HeldLength(r.http) > most {
		return nil, builds.PartTooLarge(number, most)
	}
	a.Uploads.Receive(r.http, func(body io.Reader, out *fasthttp.RequestCtx) error {
		tag, err := a.Hosting.NamedDir(b).PutPart(number, most, body)
		if err == nil {
			out.Response.Header.Set("ETag", `"`+tag+`"`)
		}
		return err
	}, a.refuse)
	return nil, nil
}

func (a *API) completeUpload(r *request) (any, error) {
	b, err := a.signedBuild(r)
	if err != nil {
		return nil, err
	}
	tags, err := listedTags(r.http.PostBody(), partsOf(b))
	if err == nil {
		err = r.hosting().CompleteUpload(r.context(), b, tags)
	}
	if err == nil {
		r.http.Success("application/xml", []byte(xml.Header+"<CompleteMultipartUploadResult><Key>"+b.ID+"</Key></CompleteMultipartUploadResult>\n"))
	}
	return nil, err
}

// listedTags returns the ETags of a CompleteMultipartUpload, in the order of their parts.
func listedTags(body []byte, count int) (tags []string, err error) {
	type part struct {
		PartNumber int
		ETag       string
	}
	var listed struct {
		XMLName xml.Name `xml:"CompleteMultipartUpload"`
		Parts   []part   `xml:"Part"`
	}
	if xml.Unmarshal(body, &listed) != nil {
		return nil, limits.Field("body", errors.New("is not the XML of a CompleteMultipartUpload, with a PartNumber and an ETag in each Part"))
	}
	slices.SortFunc(listed.Parts, func(a, b part) int { return cmp.Compare(a.PartNumber, b.PartNumber) })
	for i, p := range listed.Parts {
		if p.PartNumber == i+1 {
			tags = append(tags, strings.Trim(p.ETag, "\" \t\r\n"))
		}
	}
	if len(tags) != count || len(listed.Parts) != count {
		return nil, limits.Field("PartNumber", fmt.Errorf("each from 1 to %d must be there once, and no other", count))
	}
	return tags, nil
}
