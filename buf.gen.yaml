version: v2
clean: true
plugins:
  - local: protoc-gen-es
    out: proto/gen
    opt: [target=ts, import_extension=js, json_types=true]
