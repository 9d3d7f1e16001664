version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # An enum value whose name says it all needs no comment.
    - COMMENT_ENUM_VALUE
  disallow_comment_ignores: true
breaking:
  use:
    - WIRE_JSON
