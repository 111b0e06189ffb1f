package chat

import "time"

// The calendar runs ten times as fast as match time, from noon on the first day of year 1.
const (
	worldMinute   = 6 * time.Second
	daysInMonth   = 28
	monthsInYear  = 12
	seasonsInYear = 4
)

// Date is a moment in the game's world. All but the hour and minute count from one.
type Date struct{ Year, Season, Month, Day, Hour, Minute int }

// DateAt returns the date at a match time.
func DateAt(matchTime time.Duration) Date {
	minutes := int(matchTime/worldMinute) + 12*60
	days := minutes / (24 * 60)
	month := days / daysInMonth % monthsInYear
	return Date{
		Year: 1 + days/(daysInMonth*monthsInYear), Season: 1 + month*seasonsInYear/monthsInYear, Month: 1 + month,
		Day: 1 + days%daysInMonth, Hour: minutes / 60 % 24, Minute: minutes % 60,
	}
}
