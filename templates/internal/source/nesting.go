package source

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// HCL's parser recurses at every bracket and operator, with no bound of its own.
const (
	// MaxDepth is how deep blocks, brackets and strings may nest.
	MaxDepth = 100
	// MaxOperators is how many operators one expression may chain.
	MaxOperators = 1000
)

// TooDeep is the summary of every finding from CheckNesting.
const TooDeep = "Too deeply nested"

var closerOf = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// level is one open bracket.
type level struct {
	closer     hclsyntax.TokenType
	operators  int                            // in the current expression
	directives int                            // open %{ if } and %{ for }, when the level is a string
	outer      struct{ operators, depth int } // of the levels around this one
	byLine     bool                           // a newline ends an expression here
}

// CheckNesting refuses text that would take a recursive parser too deep. It
// uses only the lexer, which is a loop.
func CheckNesting(text string) *hcl.Diagnostic {
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos)
	levels := []level{{closer: hclsyntax.TokenNil, byLine: true}}
	for i, token := range tokens {
		top := &levels[len(levels)-1]
		top.count(tokens[i:])
		operators, depth := top.outer.operators+top.operators, top.outer.depth+top.directives
		if depth > MaxDepth || operators > MaxOperators {
			detail := fmt.Sprintf("the limits are %d levels, and %d operators in one expression.", MaxDepth, MaxOperators)
			return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: TooDeep, Detail: detail, Subject: &token.Range}
		}
		if closer, opens := closerOf[token.Type]; opens {
			inner := level{closer: closer, byLine: token.Type == hclsyntax.TokenOBrace && nextWord(tokens[i:]) != "for"}
			inner.outer.operators, inner.outer.depth = operators, depth+1
			levels = append(levels, inner)
		} else if token.Type == top.closer && len(levels) > 1 {
			levels = levels[:len(levels)-1]
		}
	}
	return nil
}

// count takes the first of tokens into account.
func (l *level) count(tokens hclsyntax.Tokens) {
	switch tokens[0].Type {
	case hclsyntax.TokenComma, hclsyntax.TokenEqual:
		l.operators = 0
	case hclsyntax.TokenNewline:
		if l.byLine {
			l.operators = 0
		}
	case hclsyntax.TokenTemplateControl:
		switch nextWord(tokens) {
		case "if", "for":
			l.directives++
		case "endif", "endfor":
			l.directives = max(l.directives-1, 0)
		}
	case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash,
		hclsyntax.TokenPercent, hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenDot,
		hclsyntax.TokenOBrack, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan,
		hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		l.operators++
	}
}

// nextWord is the text of the token that follows the first, past comments and newlines.
func nextWord(tokens hclsyntax.Tokens) string {
	for _, token := range tokens[1:] {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			return string(token.Bytes)
		}
	}
	return ""
}
