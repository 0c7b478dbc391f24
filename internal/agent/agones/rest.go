package agones

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"connectrpc.com/connect"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
)

// The SDKs read names as the .proto has them, and some fail on a field that is left out.
var (
	toJSON   = protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}
	fromJSON = protojson.UnmarshalOptions{DiscardUnknown: true}
)

var statuses = map[connect.Code]int{
	connect.CodeInvalidArgument: http.StatusBadRequest, connect.CodeOutOfRange: http.StatusBadRequest,
	connect.CodeNotFound: http.StatusNotFound, connect.CodeAlreadyExists: http.StatusConflict, connect.CodePermissionDenied: http.StatusForbidden,
}

// rest serves a method whose request is the body. A name in the path is the request's first field.
func rest[In, Out any](call func(*In) (*Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		in := new(In)
		message := any(in).(proto.Message)
		if err := decode(w, r, message); err != nil {
			answer(w, nil, err)
			return
		}
		if name := r.PathValue("name"); name != "" {
			fields := message.ProtoReflect()
			fields.Set(fields.Descriptor().Fields().ByNumber(1), protoreflect.ValueOfString(strings.ToValidUTF8(name, "\uFFFD")))
		}
		out, err := call(in)
		answer(w, any(out).(proto.Message), err)
	}
}

func decode(w http.ResponseWriter, r *http.Request, into proto.Message) error {
	body, err := io.ReadAll(transform.NewReader(http.MaxBytesReader(w, r.Body, mostRequestBytes), unicode.BOMOverride(transform.Nop)))
	if err == nil && len(bytes.TrimSpace(body)) > 0 {
		err = fromJSON.Unmarshal(body, into)
	}
	if err != nil {
		return refuse(connect.CodeInvalidArgument, "the body: %v", err)
	}
	return nil
}

func answer(w http.ResponseWriter, out proto.Message, err error) {
	w.Header().Set("Content-Type", "application/json")
	if refusal, refused := errors.AsType[*connect.Error](err); refused {
		w.WriteHeader(statuses[refusal.Code()])
		_ = json.NewEncoder(w).Encode(map[string]any{"code": int(refusal.Code()), "message": refusal.Message(), "details": []any{}}) // the caller may have gone
		return
	}
	_, _ = w.Write(encode(out)) // likewise
}

// encode gives one line, without the spaces that protojson adds at random.
func encode(message proto.Message) []byte {
	text, _ := toJSON.Marshal(message) // every string in it is valid
	var line bytes.Buffer
	_ = json.Compact(&line, text) // and so it is JSON
	return line.Bytes()
}

// takePingsOverREST counts the request, and each further part of a body that goes on.
func (s *Server) takePingsOverREST(w http.ResponseWriter, r *http.Request) {
	for part, err := make([]byte, 512), error(nil); err == nil; _, err = r.Body.Read(part) {
		s.ping()
	}
	answer(w, new(pb.Empty), nil)
}

func (s *Server) patchCounter(in *pb.CounterChange) (*pb.Counter, error) {
	return s.updateCounter(&pb.CounterUpdate{Change: in})
}

func (s *Server) patchList(w http.ResponseWriter, r *http.Request) {
	rest(locked(s, func(in *pb.ListPatch) (*pb.List, error) {
		list, paths := &pb.List{Name: in.Name, Capacity: in.GetCapacity()}, []string{"name"}
		if in.Capacity != nil {
			paths = append(paths, "capacity")
		}
		if in.Values != nil {
			paths = append(paths, "values")
		}
		for _, value := range in.Values.GetValues() {
			text, isText := value.AsInterface().(string)
			if !isText {
				return nil, refuse(connect.CodeInvalidArgument, "values: each must be a string")
			}
			list.Values = append(list.Values, text)
		}
		if mask := cmp.Or(r.URL.Query().Get("updateMask"), r.URL.Query().Get("update_mask")); mask != "" {
			paths = strings.Split(mask, ",")
		}
		return s.updateList(&pb.ListUpdate{List: list, Mask: &fieldmaskpb.FieldMask{Paths: paths}})
	}))(w, r)
}

// changeValue takes a name that ends in what to do.
func (s *Server) changeValue(in *pb.ListValue) (*pb.List, error) {
	if name, adds := strings.CutSuffix(in.Name, ":addValue"); adds {
		return s.addValue(&pb.ListValue{Name: name, Value: in.Value})
	} else if name, removes := strings.CutSuffix(in.Name, ":removeValue"); removes {
		return s.removeValue(&pb.ListValue{Name: name, Value: in.Value})
	}
	return nil, refuse(connect.CodeNotFound, "the path must end in :addValue or :removeValue")
}
