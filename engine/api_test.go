package engine_test

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add what is new to docs/api.txt")

const apiFile = "../docs/api.txt"

// api gathers a line for each thing that a program could depend on. An interface is one line,
// since a new method breaks those who implement it.
type api struct {
	lines map[string]bool
	pkg   *types.Package
}

func (a *api) add(format string, args ...any) {
	for i, arg := range args {
		if t, ok := arg.(types.Type); ok {
			args[i] = a.describe(t)
		}
	}
	a.lines[strings.TrimPrefix(a.pkg.Path(), module)+": "+fmt.Sprintf(format, args...)] = true
}

// unnamed leaves out the names of parameters, which no program depends on.
func unnamed(t types.Type) types.Type {
	list := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range tuple.Variables() {
			variables = append(variables, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(variables...)
	}
	switch t := t.(type) {
	case *types.Signature:
		return types.NewSignatureType(nil, nil, nil, list(t.Params()), list(t.Results()), t.Variadic())
	case *types.Interface:
		var methods []*types.Func
		for m := range t.Methods() {
			methods = append(methods, types.NewFunc(token.NoPos, m.Pkg(), m.Name(), unnamed(m.Type()).(*types.Signature)))
		}
		return types.NewInterfaceType(methods, nil)
	}
	return t
}

func (a *api) describe(t types.Type) string {
	return types.TypeString(unnamed(t), func(p *types.Package) string {
		if p == a.pkg {
			return ""
		}
		return p.Name()
	})
}

func (a *api) parameters(list *types.TypeParamList) (text string) {
	for parameter := range list.TypeParams() {
		text += fmt.Sprintf("[%v %s]", parameter, a.describe(parameter.Constraint()))
	}
	return text
}

func (a *api) addObject(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		// A member of an enumeration keeps its value. A limit may rise.
		if named, ok := types.Unalias(o.Type()).(*types.Named); ok && named.Obj().Pkg().Path() != "time" {
			a.add("const %s %v = %v", o.Name(), o.Type(), o.Val())
		} else {
			a.add("const %s %v", o.Name(), o.Type())
		}
	case *types.Var:
		a.add("var %s %v", o.Name(), o.Type())
	case *types.Func:
		a.add("func %s%s %v", o.Name(), a.parameters(o.Signature().TypeParams()), o.Type())
	case *types.TypeName:
		a.addType(o.Name(), types.Unalias(o.Type()))
	}
}

func (a *api) addType(name string, t types.Type) {
	if named, ok := t.(*types.Named); ok {
		name += a.parameters(named.TypeParams())
	}
	structure, isStruct := t.Underlying().(*types.Struct)
	if !isStruct {
		a.add("type %s %v", name, t.Underlying())
	} else if a.add("type %s struct", name); types.Comparable(t) {
		a.add("type %s is comparable", name)
	}
	for i := 0; isStruct && i < structure.NumFields(); i++ {
		if field := structure.Field(i); field.Exported() {
			a.add("field %s.%s %v", name, field.Name(), field.Type())
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if receiver := name; method.Obj().Exported() {
			if types.NewMethodSet(t).Lookup(nil, method.Obj().Name()) == nil {
				receiver = "*" + name
			}
			a.add("method %s.%s %v", receiver, method.Obj().Name(), method.Type())
		}
	}
}

func currentAPI(t *testing.T) map[string]bool {
	output, err := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}",
		module+"msgs/...", module+"transport/...", module+"host/...", module+"engine/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports, public := map[string]string{}, []string{}
	for line := range strings.Lines(string(output)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		if exports[fields[0]] = fields[2]; strings.HasPrefix(fields[0], module) && fields[1] != "main" && !strings.Contains(fields[0], "/internal/") {
			public = append(public, fields[0])
		}
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	a := &api{lines: map[string]bool{}}
	for _, path := range public {
		if a.pkg, err = packages.Import(path); err != nil {
			t.Fatal(err)
		}
		for _, name := range a.pkg.Scope().Names() {
			if token.IsExported(name) {
				a.addObject(a.pkg.Scope().Lookup(name))
			}
		}
	}
	return a.lines
}

// TestAPIOnlyGrows fails if a recorded line no longer holds. With -record it adds new ones, and never removes any.
func TestAPIOnlyGrows(t *testing.T) {
	file, err := os.ReadFile(apiFile)
	if err != nil {
		t.Fatal(err)
	}
	current, recorded := currentAPI(t), map[string]bool{}
	for line := range strings.Lines(string(file)) {
		if line = strings.TrimSpace(line); !current[line] {
			t.Errorf("an incompatible change: %s", line)
		}
		recorded[line] = true
	}
	for line := range current {
		if !recorded[line] && !*record {
			t.Errorf("new, so run this test with -record: %s", line)
		}
	}
	if maps.Copy(recorded, current); *record {
		if err := os.WriteFile(apiFile, []byte(strings.Join(slices.Sorted(maps.Keys(recorded)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
