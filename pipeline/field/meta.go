package field

import (
	"github.com/tidwall/gjson"

	"thresh/pipeline/jsonl"
)

// Meta is the member that holds what thresh knows of an item.
const Meta = "_meta"

// IsSet reports whether a mark in _meta, such as gone, is set.
func IsSet(mark gjson.Result) bool { return !jsonl.Blank(mark) && mark.Type != gjson.False }

// IsGone reports whether an item has left its site or its input.
func IsGone(item gjson.Result) bool { return IsSet(item.Get(Meta + ".gone")) }
