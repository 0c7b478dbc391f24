package builds

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	// usedSuffix makes the key of an empty object whose time is that of a blob's last use, since S3 cannot touch one.
	usedSuffix = ".used"
	// askLimit is for a call with no large body, and moveLimit for one with a build.
	askLimit, moveLimit = 4 * time.Second, 30 * time.Minute
)

// bucket keeps blobs in S3, under the paths that they have below root. Every failure but a missing blob may pass.
type bucket struct {
	client                  *minio.Client
	url, name, prefix, root string
}

// UseBucket keeps the blobs at s3://BUCKET/PREFIX from now on. It fails if S3 refuses, but not if it is away.
func (s *Store) UseBucket(ctx context.Context, address string, log zerolog.Logger) error {
	where, err := url.Parse(address)
	if err != nil || where.Scheme != "s3" || where.Host == "" || where.User != nil || where.RawQuery != "" {
		return errors.New("--blob-store must be s3://BUCKET or s3://BUCKET/PREFIX; credentials and an endpoint go in the AWS_* variables")
	}
	endpoint, err := url.Parse(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return errors.New("AWS_ENDPOINT_URL must be http[s]://HOST[:PORT]")
	}
	b := &bucket{name: where.Host, prefix: strings.Trim(where.Path, "/"), root: s.data}
	b.url = "s3://" + path.Join(b.name, b.prefix)
	b.client, err = minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewChainCredentials([]credentials.Provider{new(credentials.EnvAWS), new(credentials.FileAWSCredentials), new(credentials.IAM)}),
		Secure: endpoint.Scheme == "https", Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 3,
	})
	if err != nil {
		return fmt.Errorf("--blob-store: %w", err)
	}
	s.blobs, s.bucket = b, b
	// A write tries all the rights that will be needed, or nearly.
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	err = b.write(ctx, filepath.Join(s.dir, "usher"), nil)
	if status := minio.ToErrorResponse(err).StatusCode; status/100 == 3 || status/100 == 4 {
		return fmt.Errorf("--blob-store: %s at %s refuses usher: %w; check the bucket, AWS_REGION and the credentials", b.url, endpoint.Host, err)
	} else if err != nil {
		log.Warn().Err(err).Msgf("%s does not answer; until it does, nothing can be deployed, saved or woken", b.url)
		return nil
	}
	return s.checkFormat()
}

func (b *bucket) key(file string) string {
	within, _ := filepath.Rel(b.root, file) // every path is below it
	return path.Join(b.prefix, filepath.ToSlash(within))
}

func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	} else if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return fs.ErrNotExist
	}
	return api.ErrUnavailable.Errorf("the blob store %s fails: %v", b.url, err)
}

func (b *bucket) write(ctx context.Context, file string, data []byte) error {
	_, err := b.client.PutObject(ctx, b.name, b.key(file), bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
	return err
}

func (b *bucket) keep(whole *os.File, file string) error {
	ctx, cancel := context.WithTimeout(context.Background(), moveLimit)
	defer cancel()
	_, err := b.client.FPutObject(ctx, b.name, b.key(file), whole.Name(), minio.PutObjectOptions{ContentType: "application/octet-stream"})
	return b.explain(err)
}

func (b *bucket) open(file string) (File, error) {
	// Only the answer's beginning has a time limit. Whoever reads on has their own.
	ctx, cancel := context.WithCancel(context.Background())
	defer time.AfterFunc(askLimit, cancel).Stop()
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.key(file), minio.GetObjectOptions{})
	if err != nil {
		cancel()
	}
	return File{body, info.Size}, b.explain(err)
}

func (b *bucket) stat(file string) (time.Time, error) {
	ctx, cancel := context.WithTimeout(context.Background(), askLimit)
	defer cancel()
	info, err := b.client.StatObject(ctx, b.name, b.key(file), minio.StatObjectOptions{})
	return info.LastModified, b.explain(err)
}

func (b *bucket) touch(file string) error {
	stored, err := b.stat(file)
	if err != nil || time.Since(stored) < grace/10 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), askLimit)
	defer cancel()
	return b.explain(b.write(ctx, file+usedSuffix, nil))
}

func (b *bucket) share(from, to string) error {
	ctx, cancel := context.WithTimeout(context.Background(), moveLimit)
	defer cancel()
	_, err := b.client.ComposeObject(ctx, minio.CopyDestOptions{Bucket: b.name, Object: b.key(to)}, minio.CopySrcOptions{Bucket: b.name, Object: b.key(from)})
	return b.explain(err)
}

func (b *bucket) list(dir string) (all []blob, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	prefix := b.key(dir) + "/"
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, b.explain(object.Err)
		}
		name, isDir := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/")
		all = append(all, blob{name, isDir, object.LastModified})
	}
	return slices.DeleteFunc(all, func(found blob) bool { return found.name == "" }), b.explain(ctx.Err())
}

func (b *bucket) remove(file string) error {
	ctx, cancel := context.WithTimeout(context.Background(), askLimit)
	defer cancel()
	return unlessMissing(b.explain(b.client.RemoveObject(ctx, b.name, b.key(file), minio.RemoveObjectOptions{})))
}

func (b *bucket) removeUnlessUsed(file string) error {
	if used, err := b.stat(file + usedSuffix); unlessMissing(err) != nil || !isOld(used) {
		return err
	}
	return cmp.Or(b.remove(file+usedSuffix), b.remove(file))
}
