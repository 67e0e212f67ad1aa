package backend

import (
	"fmt"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// boundedCodec is the protobuf codec, held to MaxReplyItems.
type boundedCodec struct{ encoding.CodecV2 }

func newBoundedCodec() boundedCodec { return boundedCodec{encoding.GetCodecV2(grpcproto.Name)} }

// Name is empty, which keeps the content type plain application/grpc.
func (boundedCodec) Name() string { return "" }

func (c boundedCodec) Unmarshal(data mem.BufferSlice, v any) error {
	// An item takes at least two bytes, so the usual reply needs no count.
	if message, ok := v.(proto.Message); ok && data.Len() > 2*MaxReplyItems {
		if countItems(data.Materialize(), message.ProtoReflect().Descriptor()) > MaxReplyItems {
			return fmt.Errorf("it holds more than %d items", MaxReplyItems)
		}
	}
	return c.CodecV2.Unmarshal(data, v)
}

// countItems counts the elements of an encoded message's lists and maps, at
// every depth. It stops at malformed input, which the decoder then refuses.
func countItems(data []byte, message protoreflect.MessageDescriptor) int {
	items := 0
	for len(data) > 0 && items <= MaxReplyItems {
		number, kind, tagSize := protowire.ConsumeTag(data)
		if tagSize < 0 {
			break
		}
		size := protowire.ConsumeFieldValue(number, kind, data[tagSize:])
		if size < 0 {
			break
		}
		if field := message.Fields().ByNumber(number); field != nil {
			if field.Cardinality() == protoreflect.Repeated {
				items++
			}
			if field.Message() != nil && kind == protowire.BytesType {
				nested, _ := protowire.ConsumeBytes(data[tagSize:])
				items += countItems(nested, field.Message())
			}
		}
		data = data[tagSize+size:]
	}
	return items
}
