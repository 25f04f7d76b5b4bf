package wire

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A request's limits are the tags of its fields, which the OpenAPI description also states:
// maxLength (in characters; on a list or a map, of each value), maxItems, maxProperties,
// minimum and maximum. A string must be text, unless it is tagged anyText and so is never stored as it is.

// LongestKey is the most characters that a name in a map may have.
const LongestKey = 255

// What is said of a value that passes a limit.
const (
	TooLong    = "may have at most %d characters"
	TooMany    = "may have at most %d entries"
	TooSmall   = "must be at least %v"
	TooLarge   = "must be at most %v"
	NotUTF8    = "must be UTF-8 text"
	HoldsNUL   = "cannot contain a NUL character"
	mostFaults = 20
)

// TextFault says why a string is not text that both databases can hold, or returns "".
func TextFault(text string) string {
	switch {
	case !utf8.ValidString(text):
		return NotUTF8
	case strings.ContainsRune(text, 0):
		return HoldsNUL
	}
	return ""
}

// Add notes a fault, if there is one. Its field may be anything that was sent, so names and their number are bounded.
func (f FieldErrors) Add(field, fault string) {
	if fault != "" && len(f) < mostFaults {
		f[fmt.Sprintf("%.100s", strings.ToValidUTF8(strings.ReplaceAll(field, "\x00", "\ufffd"), "\ufffd"))] = fault
	}
}

// Check returns a FieldErrors if a request passes one of its limits.
func Check(request any) error { return inspect(request, limitFault) }

// CheckEncoding returns a FieldErrors for the strings in a request that JSON would silently alter.
func CheckEncoding(request any) error {
	return inspect(request, func(value reflect.Value, _ reflect.StructTag) string {
		if value.Kind() == reflect.String && !utf8.ValidString(value.String()) {
			return NotUTF8
		}
		return ""
	})
}

// QueryLimits returns the maxLength of each query parameter of the given requests: the largest, if they differ.
func QueryLimits(requests ...any) map[string]int {
	limits := map[string]int{}
	for _, request := range requests {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(request)) {
			if limit, stated := limitOf(field.Tag, "maxLength"); stated {
				name := field.Tag.Get("query")
				limits[name] = max(limits[name], int(limit))
			}
		}
	}
	return limits
}

func limitOf(tag reflect.StructTag, name string) (limit int64, stated bool) {
	limit, err := strconv.ParseInt(tag.Get(name), 10, 64)
	return limit, err == nil
}

func limitFault(value reflect.Value, tag reflect.StructTag) string {
	above := func(name string, size int64, message string) string {
		if limit, stated := limitOf(tag, name); stated && size > limit {
			return fmt.Sprintf(message, limit)
		}
		return ""
	}
	switch value.Kind() {
	case reflect.String:
		fault := above("maxLength", int64(utf8.RuneCountInString(value.String())), TooLong)
		if tag.Get("anyText") != "" {
			return fault
		}
		return cmp.Or(fault, TextFault(value.String()))
	case reflect.Slice:
		return above("maxItems", int64(value.Len()), TooMany)
	case reflect.Map:
		return above("maxProperties", int64(value.Len()), TooMany)
	case reflect.Int:
		if least, stated := limitOf(tag, "minimum"); stated && value.Int() < least {
			return fmt.Sprintf(TooSmall, least)
		}
		return above("maximum", value.Int(), TooLarge)
	}
	return ""
}

// inspection asks a judge about every value in a request, with the tag of the field that holds it.
type inspection struct {
	judge  func(reflect.Value, reflect.StructTag) string
	faults FieldErrors
}

func inspect(request any, judge func(reflect.Value, reflect.StructTag) string) error {
	in := inspection{judge, FieldErrors{}}
	in.visit("", reflect.ValueOf(request), "")
	return in.faults.OrNil()
}

var keyTag = reflect.StructTag(fmt.Sprintf(`maxLength:"%d"`, LongestKey))

func (in inspection) visit(name string, value reflect.Value, tag reflect.StructTag) {
	value = reflect.Indirect(value)
	if fault := in.judge(value, tag); fault != "" {
		in.faults.Add(name, fault)
		return
	}
	switch value.Kind() {
	case reflect.Struct:
		for field, member := range value.Fields() {
			if !member.IsZero() && (field.IsExported() || field.Anonymous) { // a zero field was left out
				in.visit(strings.Trim(name+"."+fieldName(field.Tag), "."), member, field.Tag)
			}
		}
	case reflect.Slice:
		for i := 0; i < value.Len() && value.Type().Elem().Kind() != reflect.Uint8; i++ {
			in.visit(fmt.Sprintf("%s[%d]", name, i), value.Index(i), tag)
		}
	case reflect.Map:
		for key, member := range value.Seq2() {
			if fault := in.judge(key, keyTag); fault != "" {
				in.faults.Add(name, "has a name that "+fault)
			} else {
				in.visit(name+"."+key.String(), member, tag)
			}
		}
	}
}

// fieldName is what a field is called in a request. An embedded struct and a body have no name.
func fieldName(tag reflect.StructTag) string {
	name, _, _ := strings.Cut(cmp.Or(tag.Get("json"), tag.Get("query"), tag.Get("path"), tag.Get("header")), ",")
	return name
}
