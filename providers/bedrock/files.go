package bedrock

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/structout/structout/chat"
)

var imageFormats = map[string]types.ImageFormat{
	"image/gif":  types.ImageFormatGif,
	"image/jpeg": types.ImageFormatJpeg,
	"image/png":  types.ImageFormatPng,
	"image/webp": types.ImageFormatWebp,
}

// Converse's limits on the files of one message.
const (
	maxDocuments = 5
	maxImages    = 20
)

func hasTooManyFiles(blocks []types.ContentBlock) bool {
	return countOfType[*types.ContentBlockMemberDocument](blocks) > maxDocuments || countOfType[*types.ContentBlockMemberImage](blocks) > maxImages
}

func (c *conversation) fileBlock(file chat.File) (types.ContentBlock, error) {
	if file.URL != "" && !strings.HasPrefix(file.URL, "s3://") {
		return nil, errors.New("a file's URL must start with s3://, since Converse fetches no other: give its Data")
	}
	location := types.S3Location{Uri: &file.URL}
	if format, ok := imageFormats[file.MediaType]; ok {
		image := types.ImageBlock{Format: format, Source: &types.ImageSourceMemberBytes{Value: file.Data}}
		if file.URL != "" {
			image.Source = &types.ImageSourceMemberS3Location{Value: location}
		}
		return &types.ContentBlockMemberImage{Value: image}, nil
	}
	if file.MediaType != "application/pdf" {
		return nil, fmt.Errorf("a file of type %q is not a JPEG, PNG, GIF, WebP or PDF", file.MediaType)
	}
	pdf := types.DocumentBlock{Format: types.DocumentFormatPdf, Name: new(c.documents.next(file.Name)), Source: &types.DocumentSourceMemberBytes{Value: file.Data}}
	if file.URL != "" {
		pdf.Source = &types.DocumentSourceMemberS3Location{Value: location}
	}
	if c.traits.needsCitations {
		pdf.Citations, c.hasCitations = &types.CitationsConfig{Enabled: new(true)}, true
	}
	return &types.ContentBlockMemberDocument{Value: pdf}, nil
}

// documentNames gives each document of a request a name that Converse takes:
// of few kinds of character, at most 200 long, and unlike the others.
type documentNames struct {
	taken map[string]bool
}

var notInName = regexp.MustCompile(`[^a-zA-Z0-9()\[\]-]+`)

func (d *documentNames) next(name string) string {
	name = notInName.ReplaceAllString(name, " ")
	name = cmp.Or(strings.TrimSpace(name[:min(len(name), 180)]), "document")
	unique := name
	for n := len(d.taken) + 1; d.taken[unique]; n++ {
		unique = fmt.Sprintf("%s (%d)", name, n)
	}
	if d.taken == nil {
		d.taken = map[string]bool{}
	}
	d.taken[unique] = true
	return unique
}
